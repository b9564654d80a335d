// --flatten-interface. WebGPU's inputs and outputs are scalars and vectors.
//
//   layout(location = 2) in mat2 m;   =>   layout(location = 2) in vec2 m_0;
//                                          layout(location = 3) in vec2 m_1;
//                                          mat2 m;
//   void main() {                          void main() { m[0] = m_0; ...
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/TypeDescriber.h"
#include "SPIRV/WGSL/Constants.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/StageVariables.h"

namespace mlir::air {

#define GEN_PASS_DEF_FLATTENINTERFACE
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using spirv::Decoration;
using spirv::GlobalVariableOp;

/// More than any device has locations.
constexpr size_t maxParts = 256;

namespace {

/// A part of an input or output.
struct Part {
  Type type;
  std::string name;
  SmallVector<unsigned> indices;
  std::map<Decoration, Attribute> decorations;
  GlobalVariableOp variable;
};

/// Lists the parts that become variables, with their locations.
struct Splitter {
  void split(Part part) {
    if (auto number = part.decorations.extract(Decoration::Location))
      location = cast<IntegerAttr>(number.mapped()).getValue().getZExtValue();
    bool isBuiltIn = part.decorations.contains(Decoration::BuiltIn);
    if (isBuiltIn || getPlainSize(part.type)) {
      if (!isBuiltIn)
        part.decorations[Decoration::Location] =
            Builder(module).getI32IntegerAttr(location++);
      return parts.push_back(std::move(part));
    }
    auto composite = dyn_cast<spirv::CompositeType>(part.type);
    for (unsigned index = 0;
         composite && index < countParts(module, composite) &&
         parts.size() <= maxParts;
         ++index)
      split(enter(part, index));
  }

  Part enter(Part part, unsigned index) const {
    std::string name = std::to_string(index);
    if (auto members = dyn_cast<spirv::StructType>(part.type)) {
      for (Decoration decoration : getStageDecorations())
        if (Attribute value = getMemberDecoration(members, index, decoration))
          part.decorations[decoration] = value;
      if (StringRef given = types.getMemberName(members, index); !given.empty())
        name = given;
    }
    part.name += part.name.empty() ? name : "_" + name;
    part.type = cast<spirv::CompositeType>(part.type).getElementType(index);
    part.indices.push_back(index);
    return part;
  }

  spirv::ModuleOp module;
  const TypeDescriber &types;
  std::vector<Part> parts;
  unsigned location = 0;
};

class ShadowVariable : public OpRewritePattern<GlobalVariableOp> {
public:
  explicit ShadowVariable(spirv::ModuleOp module)
      : OpRewritePattern(module.getContext()), module(module), symbols(module),
        types(module), addresses(findAddresses(module)),
        isForWGSL(Options::of(module).wgsl) {}

  LogicalResult matchAndRewrite(GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    spirv::StorageClass storage = variable.storageClass();
    SmallVector<Operation *> own = addresses.lookup(variable.getSymNameAttr());
    if ((storage != spirv::StorageClass::Input &&
         storage != spirv::StorageClass::Output) ||
        !needsShadow(variable, own))
      return rewriter.notifyMatchFailure(variable, "it can stay as it is");
    Part whole{getPointee(variable.getType()),
               air::getDebugName(variable).str()};
    for (Decoration decoration : getStageDecorations())
      if (Attribute value = getDecoration(variable, decoration))
        whole.decorations[decoration] = value;
    Splitter splitter{module, types};
    splitter.split(whole);
    if (splitter.parts.size() > maxParts)
      return rewriter.notifyMatchFailure(variable, "it has too many parts");
    std::erase_if(splitter.parts,
                  [&](const Part &part) { return isIdleBuiltIn(part, own); });

    for (Part &part : splitter.parts) {
      bool isBuiltIn = part.decorations.contains(Decoration::BuiltIn);
      part.variable = addGlobal(
          symbols, part.name,
          isForWGSL && isBuiltIn ? withoutSign(part.type) : part.type, storage);
      for (auto [decoration, value] : part.decorations)
        decorate(part.variable, decoration, value);
    }
    makePrivate(variable, own);
    for (auto entry : module.getOps<spirv::EntryPointOp>())
      if (belongsTo(variable, entry))
        for (const Part &part : splitter.parts)
          connect(rewriter, entry, variable, part);
    return success();
  }

private:
  static Type withoutSign(Type type) {
    return type.isInteger(32) ? IntegerType::get(type.getContext(), 32) : type;
  }

  bool needsShadow(GlobalVariableOp variable, ArrayRef<Operation *> own) const {
    Type type = getPointee(variable.getType());
    if (!variable.getBuiltIn() && !getPlainSize(type))
      return true;
    if (!isForWGSL)
      return false;
    StringRef entry = getChosenEntryPoint(module).first.getFn();
    auto isInHelper = [&](Operation *address) {
      return address->getParentOfType<spirv::FuncOp>().getName() != entry;
    };
    return (variable.getBuiltIn() && type != withoutSign(type)) ||
           getInitializer(variable) ||
           (variable.storageClass() == spirv::StorageClass::Input &&
            llvm::any_of(own, isInHelper));
  }

  /// Every gl_PerVertex has members that its shader never touches.
  static bool isIdleBuiltIn(const Part &part, ArrayRef<Operation *> own) {
    auto missesIt = [&](Operation *user) {
      return isAccessChain(user) && user->getNumOperands() > 1 &&
             getConstantInt(user->getOperand(1)) != part.indices.front();
    };
    return part.decorations.contains(Decoration::BuiltIn) &&
           part.indices.size() == 1 &&
           llvm::all_of(own, [&](Operation *address) {
             return llvm::all_of(address->getUsers(), missesIt);
           });
  }

  void connect(OpBuilder &builder, spirv::EntryPointOp entry,
               GlobalVariableOp shadow, Part part) const {
    Location loc = shadow.getLoc();
    bool isInput = part.variable.storageClass() == spirv::StorageClass::Input;
    auto copy = [&] {
      Value from = createReference(builder, loc, part.variable);
      Value to = createReference(builder, loc, shadow);
      for (unsigned index : part.indices)
        to = spirv::AccessChainOp::create(
            builder, loc, to,
            createConstantInt(builder, loc, builder.getI32Type(), index));
      if (!isInput)
        std::swap(from, to);
      spirv::StoreOp::create(
          builder, loc, to,
          createBitcast(builder, loc, spirv::LoadOp::create(builder, loc, from),
                        getPointee(to.getType())));
    };
    addToInterface(entry, part.variable);
    auto function = symbols.lookup<spirv::FuncOp>(entry.getFn());
    builder.setInsertionPointToStart(&function.front());
    if (isInput)
      return copy();
    function.walk([&](Operation *op) {
      if (getOpcode(op) != spv::OpReturn)
        return;
      builder.setInsertionPoint(op);
      copy();
    });
  }

  mutable spirv::ModuleOp module;
  mutable SymbolTable symbols;
  TypeDescriber types;
  Addresses addresses;
  bool isForWGSL;
};

struct FlattenInterface : impl::FlattenInterfaceBase<FlattenInterface> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      RewritePatternSet patterns(&getContext());
      addPattern<ShadowVariable>(patterns, "shadow-variable", module);
      PatternDriver driver(*this, module, std::move(patterns));
      for (auto variable : llvm::to_vector(module.getOps<GlobalVariableOp>()))
        driver.apply(variable);
    }
  }
};

} // namespace
} // namespace mlir::air
