// For MSL, what Metal's library does stays a call of it. That is so of every
// method of a texture, on the texels that the source declares:
//
//   %t = air.texture sample %image with %s at %uv level %l   (a texture of
//   halves)
//
// becomes
//
//   %h = spirv.mlir.metal "{0}.sample({1}, {2}, metal::level({3}))"(...)
//   %t = spirv.FConvert %h : vector<4xf16> to vector<4xf32>
#include "Conversion/Patterns/Pattern.h"
#include "Dialect/DeclaredType.h"

namespace mlir::air {

constexpr unsigned cubeFaces = 6, texelAtomicsSince = 31;

/// The indices that lead to the handles at a byte of a buffer.
static bool findHandle(const DeclaredType *type, int64_t byte,
                       SmallVectorImpl<int64_t> &path) {
  while (type && !type->isLeaf() && type->kind != DeclaredType::Bytes) {
    if (type->kind == DeclaredType::Array) {
      type = &type->parts.front();
      path.push_back(byte / type->size);
      byte %= type->size;
    } else if (const DeclaredType *member = type->findMember(byte)) {
      path.push_back(member - type->parts.data());
      byte -= member->offset;
      type = member;
    } else {
      return false;
    }
  }
  return type && type->kind == DeclaredType::Handle;
}

namespace {
/// Spells one method of a texture, while it gathers the call's inputs.
class Method : public SPIRVEmitter {
public:
  Method(RewriterBase &rewriter, TextureOp op, TextureOpAdaptor given,
         ConversionState &state)
      : SPIRVEmitter(rewriter, op, state.module), op(op), given(given),
        state(state), type(op.getTexture().getType()),
        isSigned(type.getTexel() == Texel::Int),
        texel(getDeclaredTexel(type, getTypeName(op.getTexture()))) {}

  /// Null for a write.
  Value convert() {
    switch (op.getVerb()) {
    case TextureVerb::Sample:
    case TextureVerb::Gather:
      return filter();
    case TextureVerb::Read:
      addPosition();
      addLevel();
      return fetch("read");
    case TextureVerb::Write:
      add(narrow(given.getInputs()[0], texel),
          isSigned ? spellNumber(withLanes(texel, 4), true) : "");
      addPosition();
      addLevel();
      return call("write", nullptr);
    case TextureVerb::Atomic:
      return update();
    case TextureVerb::Size:
      return measure();
    case TextureVerb::Levels:
      return type.isMultisampled() || type.getShape() == Shape::Buffer
                 ? i32(1)
                 : query("get_num_mip_levels");
    case TextureVerb::Samples:
      return type.isMultisampled() ? query("get_num_samples") : i32(1);
    case TextureVerb::Lod:
      return compose({findLevel("calculate_clamped_lod"),
                      findLevel("calculate_unclamped_lod")});
    }
    llvm_unreachable("unknown verb");
  }

private:
  static StringRef getTypeName(Value handle) {
    return getDeclared(splitResolved(handle).first).getTypeName();
  }

  std::string refer(Value input) {
    inputs.push_back(input);
    return "{" + std::to_string(inputs.size() - 1) + "}";
  }
  void add(Value input, StringRef wrapper = "") {
    if (input)
      arguments.push_back(wrapper.empty()
                              ? refer(input)
                              : wrapper.str() + "(" + refer(input) + ")");
  }

  std::string referByAddress(Value handle, Value address) {
    return "reinterpret_cast<device spvHandle<" +
           spellHandle(handle.getType(), getTypeName(handle)) + ">*>(" +
           refer(address) + ")->handle";
  }

  std::string referToEmbedded(Value handle, HandleAttr role) {
    Value index = splitResolved(handle).second;
    EmbeddedAttr place = role.getEmbedded();
    Value buffer = *llvm::find_if(state.entry.getArguments(), [&](Value each) {
      auto bound = getRole<BufferAttr>(each);
      return bound && bound.getSlot() == place.getBuffer() &&
             getDeclared(each).getGate() ==
                 getDeclared(splitResolved(handle).first).getGate() &&
             !getDeclared(each).getAbsent();
    });
    if (SmallVector<int64_t> path{0};
        state.options.keepsSourceForm() &&
        findHandle(state.declaredBuffers.getType(buffer), place.getOffset(),
                   path)) {
      auto indices =
          llvm::map_to_vector(path, [&](int64_t step) { return i32(step); });
      if (index && role.getCount())
        indices.back() = index;
      return refer(chain(state.declaredBuffers.getVariable(buffer), indices));
    }
    Type wide = getI64Type();
    Value address =
        emit<spirv::IAddOp>(load(state.resources.getBufferAddress(buffer)),
                            constant(wide, place.getOffset()));
    if (index)
      address = emit<spirv::IAddOp>(
          address, emit<spirv::IMulOp>(widen(index, wide, /*isSigned=*/true),
                                       constant(wide, 8)));
    return referByAddress(handle, address);
  }

  std::string referToHandle(Value handle) {
    auto [root, index] = splitResolved(handle);
    if (getRole<HeapAttr>(root))
      return referByAddress(handle, index ? index : constant(getI64Type(), 0));
    if (auto role = getRole<HandleAttr>(root); role && role.getEmbedded())
      return referToEmbedded(handle, role);
    Value variable = handle == op.getTexture() ? state.resources.getTexture(op)
                                               : state.resources.getSampler(op);
    if (isa<spirv::ArrayType>(getPointeeType(variable)))
      variable = chain(variable, index ? index : i32(0));
    return refer(load(variable));
  }

  /// Ends the spelling, and starts afresh.
  Value finish(const std::string &spelling, Type result, bool isPure = false,
               unsigned since = 0) {
    Value value = callMetal(spelling, result, inputs, isPure, since);
    inputs.clear();
    arguments.clear();
    return value;
  }
  std::string spell(StringRef method) {
    return referToHandle(op.getTexture()) + "." + method.str() + "(" +
           llvm::join(arguments, ", ") + ")";
  }
  Value call(StringRef method, Type result) {
    return finish(spell(method), result);
  }
  Value query(StringRef method) {
    return finish(spell(method), getI32Type(), /*isPure=*/true);
  }

  /// A method that gives texels, as the op's result.
  Value fetch(StringRef method) {
    Type wanted = op.getResult().getType();
    bool isOneDepth =
        type.getTexel() == Texel::Depth && op.getVerb() != TextureVerb::Gather;
    Type result = isOneDepth ? texel : withLanes(texel, 4);
    std::string spelling = spell(method);
    if (isSigned)
      spelling = spellNumber(result) + "(" + spelling + ")";
    return resize(
        widen(finish(spelling, result), getElementTypeOrSelf(wanted), isSigned),
        getLanes(wanted));
  }

  void addPosition() {
    add(given.getCoordinate());
    Value layer = given.getLayer();
    if (type.getShape() != Shape::CubeArray)
      return add(layer);
    add(emit<spirv::UModOp>(layer, i32(cubeFaces)));
    add(emit<spirv::UDivOp>(layer, i32(cubeFaces)));
  }

  void addLevel() {
    Value level = given.getLevel();
    if (type.isMultisampled())
      add(level ? level : i32(0));
    else if (level && matchConvertedInteger(level) != 0 && type.getRank() > 1)
      add(level);
  }

  void addSampler() {
    arguments.push_back(referToHandle(op.getSampler()));
    add(given.getCoordinate());
  }

  Value filter() {
    bool gathers = op.getVerb() == TextureVerb::Gather;
    addSampler();
    add(given.getLayer());
    add(given.getReference());
    // A texture of one dimension has one level.
    if (type.getRank() == 1)
      return fetch("sample");
    add(given.getBias(), "metal::bias");
    add(given.getLevel(), "metal::level");
    if (ValueRange slopes = given.getGradients(); !slopes.empty()) {
      std::string first = refer(slopes[0]);
      arguments.push_back((type.isCube()         ? "gradientcube("
                           : type.getRank() == 3 ? "gradient3d("
                                                 : "gradient2d(") +
                          first + ", " + refer(slopes[1]) + ")");
    }
    add(given.getMinLevel(), "min_lod_clamp");
    unsigned component = op.getComponent().value_or(0);
    if (Value offset = given.getOffset())
      add(offset, spellNumber(offset.getType(), /*isSigned=*/true));
    else if (component && !type.isCube())
      arguments.emplace_back("int2(0)");
    if (component)
      arguments.push_back(std::string("metal::component::") +
                          "xyzw"[component & 3]);
    return fetch(std::string(gathers ? "gather" : "sample") +
                 (op.getReference() ? "_compare" : ""));
  }

  Value findLevel(StringRef method) {
    addSampler();
    return call(method, getF32Type());
  }

  Value measure() {
    if (op.getPresence()) {
      Value exists = finish("uint(!is_null_texture(" +
                                referToHandle(op.getTexture()) + "))",
                            getI32Type(), /*isPure=*/true);
      return compose(
          SmallVector<Value>(getLanes(op.getResult().getType()), exists));
    }
    SmallVector<Value> sizes;
    static constexpr StringRef axes[] = {"get_width", "get_height",
                                         "get_depth"};
    for (StringRef method : ArrayRef(axes).take_front(type.getRank())) {
      if (!type.isMultisampled())
        addLevel();
      sizes.push_back(query(method));
    }
    if (type.isArray())
      sizes.push_back(query("get_array_size"));
    return compose(sizes);
  }

  Value update() {
    Combine kind = op.getKind().value_or(Combine::Load);
    std::string texels = isSigned ? "int4" : "uint4", spelling;
    if (kind == Combine::CompareExchange) {
      arguments.push_back(referToHandle(op.getTexture()));
      add(given.getInputs()[1], texels);
      add(given.getInputs()[0], texels);
      addPosition();
      spelling = "spvCompareExchangeTexel(" + llvm::join(arguments, ", ") + ")";
    } else {
      addPosition();
      if (kind != Combine::Load)
        add(given.getInputs()[0], texels);
      StringRef name = stringifyCombine(kind);
      name.consume_front("u");
      spelling = spell((kind < Combine::Load ? "atomic_fetch_" : "atomic_") +
                       name.str());
    }
    if (kind != Combine::Store)
      return finish("uint(" + spelling + ".x)", getI32Type(), /*isPure=*/false,
                    texelAtomicsSince);
    finish(spelling, nullptr, /*isPure=*/false, texelAtomicsSince);
    return given.getInputs()[0];
  }

  TextureOp op;
  TextureOpAdaptor given;
  ConversionState &state;
  TextureType type;
  bool isSigned;
  Type texel;
  SmallVector<Value> inputs;
  SmallVector<std::string> arguments;
};

struct ConvertTextureMethod : ToSPIRV<TextureOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(TextureOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    for (Value operand : op->getOperands()) {
      if (!isHandle(operand.getType()))
        continue;
      Value root = splitResolved(operand).first;
      auto role = getRole<HandleAttr>(root);
      if ((getRole<HeapAttr>(root) || (role && role.getEmbedded())) &&
          !state.options.has(Feature::Int64))
        return refuse(op, rewriter,
                      "a texture or sampler inside an argument buffer needs "
                      "64-bit integers");
    }
    if (Value result = Method(rewriter, op, adaptor, state).convert())
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }
};

struct ConvertMetalCall : ToSPIRV<MetalCallOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(MetalCallOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(
        op, before(op, rewriter)
                .callMetal(op.getSpelling(), standInForBFloats(op.getType()),
                           adaptor.getInputs(), !op.getExchanges()));
    return success();
  }
};

struct ConvertSampleCount : ToSPIRV<BuiltinOp> {
  explicit ConvertSampleCount(ConversionState &state)
      : ToSPIRV(state, /*benefit=*/2) {}

  LogicalResult
  matchAndRewrite(BuiltinOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getBuiltin() != Builtin::sample_count)
      return rewriter.notifyMatchFailure(op, "it is another builtin");
    rewriter.replaceOp(
        op,
        before(op, rewriter).callMetal("get_num_samples()", op.getType(), {}));
    return success();
  }
};
} // namespace

void populateMetalCallToSPIRVPatterns(RewritePatternSet &patterns,
                                      ConversionState &state) {
  addPattern<ConvertTextureMethod>(patterns, "convert-texture-method", state);
  addPattern<ConvertMetalCall>(patterns, "convert-metal-call", state);
  addPattern<ConvertSampleCount>(patterns, "convert-sample-count", state);
}

} // namespace mlir::air
