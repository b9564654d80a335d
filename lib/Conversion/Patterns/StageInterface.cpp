// Arguments, results and builtins become loads and stores of the variables that
// Module/StageInterface.cpp declares.
//
//   air.entry fragment @f(%uv: vector<2xf32>) -> f32 { ... air.return %x }
//
// becomes
//
//   %uv = spirv.Load "Input" @uv
//   ...
//   spirv.Store "Output" @color, %x
//   spirv.Return
#include "Conversion/Builtins.h"
#include "Conversion/Patterns/Pattern.h"
#include "SPIRV/ExtraOps.h"

namespace mlir::air {

static StringRef getInterpolationName(Site site) {
  switch (site) {
  case Site::Centroid:
    return "InterpolateAtCentroid";
  case Site::Sample:
    return "InterpolateAtSample";
  case Site::Offset:
    return "InterpolateAtOffset";
  }
  llvm_unreachable("unknown site");
}

static void writeOutput(SPIRVEmitter &e, Value variable, Value value) {
  Type type = getPointeeType(variable);
  auto array = dyn_cast<spirv::ArrayType>(type);
  if (!array)
    return e.store(variable, e.bitcast(e.narrow(value, dropSign(type)),
                                       getElementTypeOrSelf(type)));
  // By element, since MSL's sample mask is no array.
  for (unsigned index : llvm::seq(array.getNumElements())) {
    Value element = e.chain(variable, e.i32(index));
    e.store(element, e.extract(value, index));
  }
}

/// The value of a result as the host wants it.
static Value orient(SPIRVEmitter &e, ConversionState &state, unsigned number,
                    Value value) {
  auto role = getResultRole<BuiltinRoleAttr>(state.entry, number);
  if (!state.options.flipY || !role || role.getBuiltin() != Builtin::position ||
      getLanes(value.getType()) != 4)
    return value;
  Value y = e.emit<spirv::FNegateOp>(e.getF32Type(), e.extract(value, 1));
  return e.compose(
      {e.extract(value, 0), y, e.extract(value, 2), e.extract(value, 3)});
}

namespace {
/// Reads attributes, varyings and colour inputs at the top of the entry.
struct ConvertInputs : ToSPIRV<EntryOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(EntryOp entry, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto inputs =
        llvm::filter_to_vector(entry.getArguments(), [](Value argument) {
          return !argument.use_empty() && isReadAtTop(argument);
        });
    if (llvm::any_of(inputs, [](Value input) { return getBuiltin(input); }))
      return rewriter.notifyMatchFailure(entry, "a builtin is not expanded");
    SPIRVEmitter e = before(&entry.front().front(), rewriter);
    e.loc = entry.getLoc();
    rewriter.modifyOpInPlace(entry, [&] {
      for (BlockArgument input : inputs)
        rewriter.replaceAllUsesWith(input, read(e, input));
    });
    return success();
  }

private:
  Value read(SPIRVEmitter &e, BlockArgument input) const {
    Type element = getElementTypeOrSelf(input);
    if (!getRole<ColorInputAttr>(input)) {
      Value given = e.load(state.interface.getInput(input));
      return e.widen(e.bitcast(given, dropSign(given.getType())), element,
                     getElementTypeOrSelf(given).isSignedInteger());
    }
    Texel texel = getDeclaredComponentType(input.getType(), getDeclared(input));
    Value image = e.load(state.resources.addColorInput(input, texel));
    SmallVector<Value> operands{image,
                                e.constant(withLanes(e.getI32Type(), 2), 0)};
    SmallVector<uint32_t> mask;
    if (state.options.sampleCount > 1) {
      operands.push_back(e.load(
          state.interface.getBuiltinInput(Builtin::sample_id, e.getI32Type())));
      mask.push_back(uint32_t(spirv::ImageOperands::Sample));
    }
    Value color =
        e.inst("OpImageRead", withLanes(getTexelType(getContext(), texel), 4),
               operands, mask);
    return e.resize(e.bitcast(color, element), getLanes(input.getType()));
  }
};

struct ConvertOutputs : ToSPIRV<ReturnOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(ReturnOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    StageInterface &interface = state.interface;
    if (state.entry.getStage() == Stage::Object)
      return launchMeshes(e, op, rewriter);
    for (auto [index, result] : llvm::enumerate(adaptor.getValues())) {
      Value value = orient(e, state, index, result);
      writeOutput(e, interface.getOutput(index), value);
    }
    // Vulkan draws no points without a size.
    if (state.entry.getStage() == Stage::Vertex && !op.getValues().empty() &&
        !interface.writes(Builtin::point_size) &&
        state.options.has(Capability::VulkanInterface)) {
      auto role = e.getAttr<BuiltinRoleAttr>(Builtin::point_size);
      e.store(interface.addBuiltinOutput(role, e.getF32Type()),
              e.constant(e.getF32Type(), 1));
    }
    rewriter.replaceOpWithNewOp<spirv::ReturnOp>(op);
    return success();
  }

private:
  LogicalResult launchMeshes(SPIRVEmitter &e, ReturnOp op,
                             RewriterBase &rewriter) const {
    if (!state.meshGrid)
      return refuse(op, rewriter, "the object function gives no mesh_grid");
    SmallVector<Value> operands;
    for (unsigned axis : llvm::seq(3))
      operands.push_back(e.extract(state.meshGrid, axis));
    if (state.entry.getPayloadSize())
      operands.push_back(state.variables.getPayload());
    rewriter.replaceOpWithNewOp<ExitOp>(op, "OpEmitMeshTasksEXT", operands);
    return success();
  }
};

struct ConvertArrayedInput : ToSPIRV<InputOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(InputOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    Value all = state.interface.getInput(cast<BlockArgument>(op.getInput()));
    rewriter.replaceOp(op, e.bitcast(e.load(e.chain(all, adaptor.getIndex())),
                                     getElementTypeOrSelf(op)));
    return success();
  }
};

struct ConvertSharedOutput : ToSPIRV<OutputOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(OutputOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getByLane())
      return refuse(op, rewriter, "--gather-mesh-outputs joins the lanes");
    SPIRVEmitter e = before(op, rewriter);
    Value value = orient(e, state, op.getNumber(), adaptor.getValue());
    auto role = getResultRole<BuiltinRoleAttr>(state.entry, op.getNumber());
    if (role && role.getBuiltin() == Builtin::mesh_grid) {
      state.meshGrid = value;
    } else if (role && role.getBuiltin() == Builtin::primitive_count) {
      e.inst("OpSetMeshOutputsEXT", nullptr,
             {e.i32(state.entry.getMesh()->getMaxVertices()), value});
    } else {
      Value variable = state.interface.getOutput(op.getNumber());
      writeOutput(
          e, op.getIndex() ? e.chain(variable, adaptor.getIndex()) : variable,
          value);
    }
    rewriter.eraseOp(op);
    return success();
  }
};

struct ConvertInterlock : ToSPIRV<InterlockOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(InterlockOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    before(op, rewriter)
        .inst(op.getEnds() ? "OpEndInvocationInterlockEXT"
                           : "OpBeginInvocationInterlockEXT",
              nullptr, {});
    rewriter.eraseOp(op);
    return success();
  }
};

struct ConvertBuiltin : ToSPIRV<BuiltinOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(BuiltinOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value pointer =
        state.interface.getBuiltinInput(op.getBuiltin(), op.getType());
    if (!pointer)
      return refuse(op, rewriter, explain(op.getBuiltin()));
    SPIRVEmitter e = before(op, rewriter);
    if (isa<spirv::ArrayType>(getPointeeType(pointer)))
      pointer = e.chain(pointer, e.i32(0));
    rewriter.replaceOp(op, e.resize(e.load(pointer), getLanes(op.getType())));
    return success();
  }

private:
  std::string explain(Builtin builtin) const {
    Stage stage = state.entry.getStage();
    BuiltinInput::Source source = describeInput(builtin, stage).source;
    std::string subject =
        ("the builtin input '" + stringifyBuiltin(builtin) + "' ").str();
    if (source == BuiltinInput::Formula ||
        (source == BuiltinInput::GroupSize && hasThreadgroups(stage)))
      return subject + "has no variable; --expand-builtins computes it";
    if (source == BuiltinInput::PushConstant)
      return subject + "has no variable; it is a push constant";
    return subject + "is not supported in " + stringifyStage(stage).str() +
           " functions";
  }
};

struct ConvertPushConstant : ToSPIRV<BuiltinOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(BuiltinOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto place = state.interface.getPushConstant(op.getBuiltin());
    if (!place)
      return rewriter.notifyMatchFailure(op, "the host does not push it");
    SPIRVEmitter e = before(op, rewriter);
    Value value = e.load(e.chain(place->first, e.i32(place->second)));
    rewriter.replaceOp(op, e.resize(value, getLanes(op.getType())));
    return success();
  }
};

struct ConvertGroupSize : ToSPIRV<BuiltinOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(BuiltinOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ArrayRef<Operation *> axes = state.specConstants.getGroupSize();
    if (op.getBuiltin() != Builtin::threads_per_threadgroup || axes.empty())
      return rewriter.notifyMatchFailure(op, "it is no specialized size");
    SPIRVEmitter e = before(op, rewriter);
    rewriter.replaceOp(op, e.resize(e.reference(axes), getLanes(op.getType())));
    return success();
  }
};

struct ConvertInterpolate : ToSPIRV<InterpolateOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(InterpolateOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // MSL's may be narrow.
    auto extension = adaptor.getVarying().getDefiningOp<spirv::FConvertOp>();
    auto read = (extension ? extension.getOperand() : adaptor.getVarying())
                    .getDefiningOp<spirv::LoadOp>();
    if (!read)
      return refuse(op, rewriter, "only a float varying can be interpolated");
    SPIRVEmitter e = before(op, rewriter);
    SmallVector<Value> operands{read.getPtr()};
    if (Value where = adaptor.getWhere())
      operands.push_back(where);
    if (!state.options.has(Capability::MetalInterface)) {
      rewriter.replaceOp(op, createGLInst(e, e.loc,
                                          getInterpolationName(op.getSite()),
                                          op.getType(), operands));
      return success();
    }
    // Metal measures an offset from the pixel's corner.
    Value value =
        e.callMetal(("{0}.interpolate_at_" + stringifySite(op.getSite()) +
                     (op.getSite() == Site::Centroid ? "()"
                      : op.getSite() == Site::Sample ? "({1})"
                                                     : "({1} + 0.5)"))
                        .str(),
                    read.getType(), operands);
    rewriter.replaceOp(op, e.widen(value, e.getF32Type(), /*isSigned=*/false));
    return success();
  }
};
} // namespace

void populateStageInterfaceToSPIRVPatterns(RewritePatternSet &patterns,
                                           ConversionState &state) {
  addPattern<ConvertInputs>(patterns, "convert-inputs", state);
  addPattern<ConvertOutputs>(patterns, "convert-outputs", state);
  addPattern<ConvertArrayedInput>(patterns, "convert-arrayed-input", state);
  addPattern<ConvertSharedOutput>(patterns, "convert-shared-output", state);
  addPattern<ConvertInterlock>(patterns, "convert-interlock", state);
  addPattern<ConvertBuiltin>(patterns, "convert-builtin", state);
  addPattern<ConvertPushConstant>(patterns, "convert-push-constant", state);
  addPattern<ConvertGroupSize>(patterns, "convert-group-size", state);
  addPattern<ConvertInterpolate>(patterns, "convert-interpolate", state);
}

} // namespace mlir::air
