// Calls: math, conversions and fragment operations.
#include "Import/Importer.h"

namespace mlir::air {

Call::Call(Importer &importer, llvm::CallInst &call, StringRef name)
    : importer(importer), e(importer.e), call(call), name(name),
      stem(name.split('.').second.split('.').first) {
  // The sign stands before a type (`s.i64`), in it (`s64`, `v4u32`) or in its
  // name (`___metal_abs_int32`).
  for (StringRef token :
       llvm::split(name, name.starts_with("___") ? "_" : ".")) {
    if (token.consume_front("v"))
      token = token.drop_while(llvm::isDigit);
    token = token.rtrim("0123456789");
    isSigned |= token == "s" || token == "int";
    isUnsigned |= token == "u" || token == "uint";
  }
}

bool areTypeNames(StringRef words) {
  for (StringRef word : llvm::split(words, '.')) {
    // What a pointer leads to may have any name.
    if (word.size() > 1 && word[0] == 'p' && llvm::isDigit(word[1]))
      return true;
    if (word.consume_front("v"))
      word = word.drop_while(llvm::isDigit);
    if (!llvm::is_contained({"", "s", "u", "i", "f", "bf"},
                            word.rtrim("0123456789")))
      return false;
  }
  return true;
}

/// As they end a `___metal_` name: `float`, `v4uint16`, `pthreadint32`.
static bool isMetalTypeName(StringRef word) {
  word = word.rtrim("0123456789");
  return llvm::any_of(ArrayRef<StringRef>{"int", "float", "half", "bool"},
                      [&](StringRef scalar) { return word.ends_with(scalar); });
}

bool Call::requireSign() const {
  if (isSigned == isUnsigned)
    refuse("'{0}' does not say whether its integers are signed", name);
  return isSigned;
}

std::optional<Combine> Call::parseCombine(StringRef operation) const {
  bool isFloat = llvm::any_of(call.args(), [](llvm::Value *operand) {
    return operand->getType()->isFPOrFPVectorTy();
  });
  if ((operation == "min" || operation == "max") && !isFloat && !requireSign())
    return operation == "min" ? Combine::UMin : Combine::UMax;
  return llvm::StringSwitch<std::optional<Combine>>(operation)
      .Case("sum", Combine::Add)
      .Case("product", Combine::Mul)
      .Case("xchg", Combine::Exchange)
      .Cases({"cmpxchg", "compare_exchange_weak"}, Combine::CompareExchange)
      .Default(symbolizeCombine(operation));
}

void Call::malformed() const {
  refuse("'{0}' is declared with types that no known AIR version uses", name);
}

llvm::Type *Call::nextType() const {
  return remaining() ? call.getArgOperand(position)->getType() : nullptr;
}

Term Call::next() {
  if (!remaining() || nextType()->isPointerTy())
    malformed();
  return importer.get(call.getArgOperand(position++));
}

Term Call::nextPointer() {
  if (!remaining() || !nextType()->isPointerTy())
    malformed();
  return importer.get(call.getArgOperand(position++));
}

void Call::skipHandle() {
  if (!remaining() || !nextType()->isPointerTy())
    malformed();
  ++position;
}

Term Call::nextInteger(unsigned bits, bool isSigned) {
  Term value = next();
  if (value.isFloat())
    malformed();
  return value.resize(bits, isSigned);
}

Term Call::nextFloat() {
  Term value = next();
  if (!value.isFloat())
    malformed();
  return value.toF32();
}

int64_t Call::nextConstant() {
  std::optional<int64_t> value = matchInteger(next());
  if (!value)
    refuse("'{0}' needs a constant as its operand {1}", name, position);
  return *value;
}

Values Call::rest() {
  Values operands;
  while (remaining())
    operands.push_back(next());
  return operands;
}

Type Call::resultType() const {
  SmallVector<Leaf, 2> leaves = importer.getLeaves(call.getType());
  if (leaves.empty())
    malformed();
  return importer.convert(leaves[0].type);
}

StringRef getRefusedFeature(StringRef name) {
  static constexpr std::pair<StringLiteral, StringLiteral> rows[] = {
      {"function_table", "function tables without --function-table"},
      {"_command", "indirect command buffers"},
      {"command_buffer", "indirect command buffers"},
      {"pipeline_state", "indirect command buffers"},
      {"tensor", "tensors that the host makes, and this use of others,"},
      {"rasterization_rate", "rasterization rate maps"},
      {"_map_", "rasterization rate maps"}};
  for (auto [part, feature] : rows)
    if (name.contains(part))
      return feature;
  return "";
}

bool needsInterface(StringRef name) {
  return llvm::any_of(ArrayRef<StringRef>{"imageblock", "_mesh", "ray_query_",
                                          "intersect", "get_vertex_value"},
                      [&](StringRef part) { return name.contains(part); });
}

/// air.convert.<kind>.<to>.<kind>.<from>[.<rounding>][.sat]
static Value importConvert(Call &call) {
  SmallVector<StringRef> parts;
  call.name.split(parts, '.');
  Term input = call.next();
  Type type = call.resultType(), element = getElementTypeOrSelf(type);
  auto fits = [](StringRef kind, Type number) {
    return getElementTypeOrSelf(number).isInteger() ? kind == "s" || kind == "u"
                                                    : kind == "f";
  };
  if (parts.size() < 6 || getLanes(type) != getLanes(input.getType()) ||
      !fits(parts[2], type) || !fits(parts[4], input.getType()))
    call.malformed();
  if (parts.size() > 6)
    return convertWithMode(call, input, parts[4] == "s", parts[2] == "s",
                           ArrayRef(parts).drop_front(6));
  if (element.isInteger(1))
    return input.ne(0);
  return convertNumber(input, parts[4] == "s", element, parts[2] == "s");
}

static Imported importMath(Call &call) {
  Emitter &e = call.e;
  StringRef stem = call.stem;
  bool isFast = stem.consume_front("fast_");
  stem.consume_front("precise_");
  // The names of the types follow.
  if (stem.consume_front("__metal_"))
    while (isMetalTypeName(stem.rsplit('_').second))
      stem = stem.rsplit('_').first;
  auto apply = [&](MathFunction function, ValueRange inputs, Type type) {
    return e.term<MathOp>(type, function, inputs, isFast);
  };
  if (stem == "sincos" || stem == "frexp" || stem == "modf") {
    Term x = call.nextFloat().toFloat(getElementTypeOrSelf(call.resultType()));
    Type type = x.getType();
    Term second = stem == "frexp" ? apply(MathFunction::frexp_exponent, x,
                                          withElement(type, e.getI32Type()))
                                  : apply(stem == "modf" ? MathFunction::trunc
                                                         : MathFunction::cos,
                                          x, type);
    // Some front ends pass the pointer as an integer.
    Term place =
        call.remaining() && call.nextType()->isIntegerTy(64)
            ? castToPointer(call.next(),
                            PointerType::get(e.getContext(), Space::Thread))
            : call.nextPointer();
    e.store(second, place, second.bits() / 8);
    if (stem == "modf")
      return {{e.math(MathFunction::copysign,
                      {x.eq(second).select(0, x - second), x})}};
    return {{apply(stem == "frexp" ? MathFunction::frexp_mantissa
                                   : MathFunction::sin,
                   x, type)}};
  }
  if (!call.remaining() || call.nextType()->isPointerTy())
    return std::nullopt;

  // Integer functions differ by sign, and some float ones have two names.
  bool isFloat = call.nextType()->isFPOrFPVectorTy();
  std::optional<MathFunction> function = symbolizeMathFunction(stem);
  if (isFloat && !function)
    function = symbolizeMathFunction(("f" + stem).str());
  else if (!isFloat && symbolizeMathFunction(("u" + stem).str()))
    function =
        symbolizeMathFunction(((call.requireSign() ? "s" : "u") + stem).str());
  if (!function)
    return std::nullopt;
  MathSignature row = getSignature(*function);
  if (isFloat == (row.kind == MathSignature::Integer))
    return std::nullopt;
  // A flag may follow, which says where the result may be anything.
  Values inputs = call.rest();
  if (inputs.size() < row.operands ||
      llvm::any_of(llvm::drop_begin(inputs, row.operands),
                   [](Value flag) { return !flag.getType().isInteger(1); }))
    call.malformed();
  inputs.truncate(row.operands);
  Type type = call.resultType();
  // A bit position, or an exponent, is one scalar for all lanes.
  for (Value &input : llvm::drop_begin(inputs)) {
    if (row.kind == MathSignature::Integer && !e(input).isFloat())
      input = e(input).resize(getBits(type));
    if (!isa<VectorType>(input.getType()))
      input = e.compose(Values(getLanes(inputs[0].getType()), input));
  }
  return {{apply(*function, inputs, type)}};
}

/// Where Metal and Vulkan put a sample, in sixteenths of a pixel: a digit for x
/// and one for y, for 1, 2, 4 and 8 samples in turn.
static Value importSamplePosition(Call &call) {
  Emitter &e = call.e;
  Term sample = call.nextInteger(), count = e.builtin(Builtin::sample_count);
  if (call.nextConstant() != 0)
    refuse("'{0}' with a second operand other than 0 is not supported",
           call.name);
  constexpr uint32_t digits[][4] = {{0x8, 0x4C, 0xA2E6, 0xFB135D79},
                                    {0x8, 0x4C, 0xEA62, 0x1F7D39B5}};
  Term shift = (sample & (count - 1) & 7) * 4;
  return e.mapLanes(2, [&](unsigned axis) {
    Term all = e.i32(digits[axis][0]);
    for (unsigned power : {1, 2, 3})
      all = count.eq(1 << power).select(digits[axis][power], all);
    return ((all >> shift) & 15).toF32() * (1.0 / 16);
  });
}

static Value importVertexValue(Call &call) {
  Term varying = call.nextPointer();
  if (!isArrayedInput(varying))
    refuse("a vertex value that is chosen at run time is not supported");
  Term value = call.e.term<InputOp>(varying.getType(), Value(varying),
                                    Value(call.nextInteger().min(2)));
  return readFormat(value, "", getElementTypeOrSelf(call.resultType()));
}

static Imported importFragment(Call &call) {
  Emitter &e = call.e;
  StringRef stem = call.stem;
  stem.consume_front("fast_");
  std::optional<Direction> direction = symbolizeDirection(stem);
  if (!direction &&
      !llvm::is_contained(
          {"discard_fragment", "get_sample_position", "get_vertex_value"},
          stem) &&
      !stem.starts_with("interpolate_"))
    return std::nullopt;
  if (e.entry.getStage() != Stage::Fragment)
    refuse("'{0}' is only for fragment functions", call.name);
  if (stem == "discard_fragment") {
    e.make<DiscardOp>();
    return Values();
  }
  if (stem == "get_sample_position")
    return {{importSamplePosition(call)}};
  if (stem == "get_vertex_value")
    return {{importVertexValue(call)}};
  Type element = getElementTypeOrSelf(call.resultType());
  if (direction)
    return {{e.term<DerivativeOp>(*direction, Value(call.nextFloat()))
                 .toFloat(element)}};
  Term varying = call.nextPointer();
  if (!getRole<VaryingAttr>(varying))
    refuse("an interpolant that is chosen at run time is not supported");
  StringRef siteName = stem.split('_').second.split('_').first;
  std::optional<Site> site = symbolizeSite(siteName);
  if (!site && siteName != "center")
    return std::nullopt;
  if (site) {
    Value where;
    if (site == Site::Sample)
      where = call.nextInteger();
    // Metal measures from the pixel's corner.
    if (site == Site::Offset)
      where = call.nextFloat() - 0.5;
    varying =
        e.term<InterpolateOp>(varying.getType(), *site, Value(varying), where);
  }
  return {{varying.toFloat(element)}};
}

static Imported importOthers(Call &call) {
  Emitter &e = call.e;
  StringRef stem = call.stem;
  if (stem == "convert")
    return {{importConvert(call)}};
  if (stem == "any" || stem == "all") {
    Term result = e.boolean(stem == "all");
    Term votes = call.next();
    for (Value lane : (votes.bits() == 1 ? votes : votes.ne(0)).lanes())
      result = stem == "all" ? result & lane : result | lane;
    return {{result}};
  }
  if (stem == "normalize_function_constant_predicate")
    return {{call.next().ne(0).resize(getBits(call.resultType()))}};
  if (stem == "get_simdgroup_size")
    return {{e.constant(call.resultType(), 32)}};
  if (std::optional<Builtin> role = symbolizeBuiltin(stem.substr(4));
      role && stem.starts_with("get_") && !call.remaining() &&
      getElementTypeOrSelf(call.resultType()).isInteger() &&
      (role == Builtin::thread_index_in_simdgroup ||
       (role < Builtin::vertex_id && hasThreadgroups(e.entry.getStage()))))
    return {{e.builtin(*role, getLanes(call.resultType()))
                 .resize(getBits(call.resultType()))}};
  if (stem == "get_num_samples")
    return {
        {e.builtin(Builtin::sample_count).resize(getBits(call.resultType()))}};
  auto builtin =
      llvm::StringSwitch<std::optional<Builtin>>(stem)
          .Case("get_global_id", Builtin::thread_position_in_grid)
          .Case("get_local_id", Builtin::thread_position_in_threadgroup)
          .Case("get_group_id", Builtin::threadgroup_position_in_grid)
          .Case("get_local_size", Builtin::threads_per_threadgroup)
          .Case("get_global_size", Builtin::threads_per_grid)
          .Case("get_num_groups", Builtin::threadgroups_per_grid)
          .Default(std::nullopt);
  if (!builtin)
    return std::nullopt;
  Term all = e.builtin(*builtin, 3), axis = call.nextInteger();
  return {{axis.eq(0)
               .select(all[0], axis.eq(1).select(all[1], all[2]))
               .resize(getBits(call.resultType()))}};
}

Values importCall(Importer &importer, llvm::CallInst &instruction) {
  llvm::Function *callee = instruction.getCalledFunction();
  if (!callee || !callee->isDeclaration())
    refuse("function tables and function pointers are not supported");
  Call call(importer, instruction, callee->getName());
  Imported results;
  if (callee->isIntrinsic()) {
    results = importLLVM(call);
  } else if (call.name.ends_with(".MTL_CONTROL_POINT_FN")) {
    results = importer.importControlPoint(call);
  } else if (call.name.starts_with("air.") && needsInterface(call.name) &&
             call.stem != "get_vertex_value") {
    results = call.name.contains("imageblock")
                  ? importer.importImageblockCall(call)
              : call.stem.contains("_mesh") ? importer.importMeshCall(call)
                                            : importRayQuery(call);
  } else if (call.stem == "get_color_coverage_mask") {
    results = importer.importImageblockCall(call);
  } else if (call.name.starts_with("___metal_")) {
    call.stem = call.name.drop_front();
    results = importMath(call);
  } else if (call.name.starts_with("air.")) {
    // The first two read the words that follow the stem themselves.
    StringRef words = call.name.split('.').second.split('.').second;
    if (call.stem.contains("_texture_"))
      words = words.contains("_coherent.") ? words.split("_coherent.").second
                                           : words;
    for (auto family : {importSynchronization, importPacking})
      if (!results)
        results = family(call);
    for (auto family :
         {importOthers, importSimd, importMath, importTexture, importFragment})
      if (!results && (areTypeNames(words) || call.stem == "convert"))
        results = family(call);
  }
  if (!results) {
    // An operand may know better why, and which constant removes it.
    for (llvm::Value *operand : instruction.args())
      if (isa<llvm::Argument>(operand) && !needsInterface(call.name))
        importer.getAll(operand);
    if (StringRef feature = getRefusedFeature(call.name);
        call.name.starts_with("air.") && !feature.empty())
      refuse("{0} are not supported", feature);
    refuse(call.name.starts_with("air.") || callee->isIntrinsic()
               ? "the intrinsic '{0}' is not supported"
               : "no library defines '{0}' (see --link-library)",
           call.name);
  }
  SmallVector<Leaf, 2> leaves = importer.getLeaves(instruction.getType());
  if (!llvm::equal(leaves, *results, [&](const Leaf &leaf, Value result) {
        return importer.convert(leaf.type) == result.getType();
      }))
    call.malformed();
  return *results;
}

} // namespace mlir::air
