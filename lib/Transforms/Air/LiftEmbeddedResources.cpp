#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Limits.h"
#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_LIFTEMBEDDEDRESOURCES
#include "AirDialect/Transforms/Air/Passes.h.inc"

constexpr int64_t handleBytes = 8;

namespace {
/// A handle, or an array of them, in an argument buffer.
struct Embedded {
  Type type;
  Info member;
  std::string name;
  std::optional<int64_t> id;
  Value argument;
  int64_t count() const { return member.number("count").value_or(1); }
};

class Lifter {
public:
  explicit Lifter(EntryOp entry) : e(entry) {}

  LogicalResult run() {
    SmallVector<Operation *> ops = listOps(e.entry);
    SmallVector<LoadOp> loads;
    for (Operation *op : ops)
      if (auto load = dyn_cast<LoadOp>(op); load && isHandle(load.getType()))
        loads.push_back(load);
    for (BlockArgument argument : e.entry.getArguments()) {
      Info info = Info::of(argument);
      if (info.has("embedded") || info.has("heap"))
        return success();
      if (info.is("buffer") && !info.has("absent") &&
          !collect(argument.getArgNumber(), info.list("members"), 0, 0,
                   info.text("name").str()))
        return e.entry.emitError(
                   "argument buffers hold more than the limit of ")
               << limits::resources << " textures and samplers";
    }
    SmallVector<Use> uses;
    if (!loads.empty()) {
      PointerAnalysis analysis(e.entry, ops);
      for (LoadOp load : loads)
        if (isInBuffer(analysis, load.getPointer()))
          uses.push_back(locate(analysis, load));
    }
    if (!embedded.empty())
      declare();
    for (const Use &use : uses)
      replace(use);
    if (!uses.empty())
      removeDeadCode(e.entry);
    return success();
  }

private:
  using Place = std::pair<unsigned, int64_t>;
  struct Use {
    LoadOp load;
    /// Null for a heap.
    Embedded *resource;
    int64_t element;
    Value index;
    Type type;
  };

  static bool holdsHandles(const Info &member) {
    return member.is("texture") || member.is("sampler") ||
           llvm::any_of(member.list("members"), holdsHandles);
  }

  bool collect(unsigned buffer, ArrayRef<Info> members, int64_t base,
               int64_t firstId, const std::string &path) {
    for (const Info &member : members) {
      if (!holdsHandles(member))
        continue;
      int64_t offset = base + member.number("offset").value_or(0);
      std::string name = path + "." + member.text("name").str();
      int64_t id = firstId + member.number("id").value_or(0);
      if (++visited > limits::resources)
        return false;
      if (member.is("texture") || member.is("sampler")) {
        auto declared = dyn_cast_or_null<TypeAttr>(member.get("type"));
        Type type = member.is("sampler") ? SamplerType::get(e.getContext())
                    : declared           ? declared.getValue()
                                         : nullptr;
        if (type && isHandle(type))
          embedded.insert({{buffer, offset}, {type, member, name, id}});
        continue;
      }
      std::vector<Info> inner = member.list("members");
      std::optional<int64_t> count = member.number("count");
      for (int64_t index = 0; index < count.value_or(1); ++index)
        if (!collect(buffer, inner,
                     offset + index * member.number("size").value_or(0),
                     id + index * countIds(inner),
                     count ? name + "[" + std::to_string(index) + "]" : name))
          return false;
    }
    return true;
  }

  /// How many `[[id]]`s one struct of an array takes.
  static int64_t countIds(ArrayRef<Info> members) {
    int64_t end = 0;
    for (const Info &member : members)
      end = std::max(
          end, member.number("id").value_or(0) +
                   member.number("count").value_or(1) *
                       std::max<int64_t>(countIds(member.list("members")), 1));
    return end;
  }

  static bool isInBuffer(const PointerAnalysis &analysis, Value pointer) {
    // Other data over a pointer to a variable does not make it an address.
    const Targets &targets = analysis.get(pointer);
    return targets.isFromHost ||
           (targets.has(AddressRoot) && targets.named().empty()) ||
           llvm::any_of(targets.named(),
                        [&](unsigned root) { return analysis.isBuffer(root); });
  }

  /// The resource that holds a place, and the element of it there.
  std::pair<Embedded *, int64_t> find(Place place) {
    auto found = embedded.upper_bound(place);
    if (found == embedded.begin() || (--found)->first.first != place.first)
      return {};
    int64_t element = (place.second - found->first.second) / handleBytes;
    return {element < found->second.count() ? &found->second : nullptr,
            element};
  }

  Use locate(const PointerAnalysis &analysis, LoadOp load) {
    Use heap{load, nullptr, 0, nullptr, load.getType()};
    const Targets &targets = analysis.get(load.getPointer());
    if (targets.nonNull().size() != 1 || targets.has(AddressRoot))
      return heap;
    auto buffer = cast<BlockArgument>(analysis.getRoot(targets.nonNull()[0]));
    Place place{buffer.getArgNumber(), targets.offsets.residue};
    auto [resource, element] = find(place);
    if (!targets.offsets.modulus && resource)
      return {load, resource, element, nullptr, resource->type};

    // One step of 8 bytes from a known place in an array stays in that array.
    Value index;
    Value pointer = load.getPointer();
    while (auto step = pointer.getDefiningOp<OffsetOp>()) {
      if (!matchInteger(step.getIndex())) {
        if (index || step.getStride() != handleBytes)
          break;
        index = step.getIndex();
      }
      pointer = step.getBase();
    }
    if (resource && resource->count() > 1 && index &&
        !analysis.get(pointer).offsets.modulus)
      return {load, resource, element, index, resource->type};
    // Further elements of a buffer of structs are laid out like the first.
    if (int64_t size = Info::of(buffer).number("type_size").value_or(0);
        size > 0)
      if (Embedded *like =
              find({place.first, llvm::mod(place.second, size)}).first)
        heap.type = like->type;
    return heap;
  }

  void declare() {
    std::map<StringRef, int64_t> nextSlot;
    for (Value argument : e.entry.getArguments())
      if (Info info = Info::of(argument); isHandle(argument.getType())) {
        int64_t &next = nextSlot[info.text("kind")];
        next = std::max(next, *info.number("slot") +
                                  info.number("count").value_or(1));
      }
    SmallVector<std::pair<Type, Info>> arguments;
    for (auto &[place, resource] : embedded) {
      Info owner = Info::of(e.entry.getArgument(place.first));
      int64_t &next = nextSlot[resource.member.text("kind")];
      Info info(e.getContext());
      info.set("kind", resource.member.text("kind"))
          .set("name", resource.name)
          .set("type_name", resource.member.text("type_name"))
          .set("slot", std::exchange(next, next + resource.count()))
          .set("embedded", Info(e.getContext())
                               .set("buffer", *owner.number("slot"))
                               .set("offset", place.second)
                               .set("id", *resource.id)
                               .getDictionary());
      if (resource.count() > 1)
        info.set("count", resource.count());
      if (owner.has("gate"))
        info.set("gate", owner.get("gate"));
      arguments.emplace_back(resource.type, info);
    }
    for (auto [resource, argument] :
         llvm::zip(llvm::make_second_range(embedded),
                   addArguments(e.entry, arguments)))
      resource.argument = argument;
  }

  void replace(Use use) {
    // The declaration knows the type better than the uses do.
    auto used = dyn_cast<TextureType>(use.load.getType());
    auto declared = dyn_cast<TextureType>(use.type);
    if (used != declared) {
      llvm::SetVector<Value> connected = findConnected(use.load);
      if (used && declared && used.getShape() == declared.getShape() &&
          (declared.isStorage() || !used.isStorage()) &&
          llvm::none_of(connected, isRoot))
        for (Value value : connected)
          value.setType(declared);
      else
        use.resource = nullptr;
    }
    e.before(use.load);
    Type type = use.load.getType();
    if (use.resource) {
      Term index = use.index ? e(use.index).resize(32, true) : e.i32(0);
      return replaceOp(use.load,
                       e.offset(use.resource->argument, index + use.element));
    }
    Value &heap = heaps[type];
    StringRef kind = isa<SamplerType>(type) ? "sampler" : "texture";
    if (!heap)
      heap =
          addArguments(e.entry, {{type, Info(e.getContext())
                                            .set("kind", kind)
                                            .set("name", (kind + "_heap").str())
                                            .set("count", int64_t(0))
                                            .flag("heap")}})[0];
    replaceOp(use.load,
              e.offset(heap, e.load(e.getI32Type(), use.load.getPointer(),
                                    handleBytes)));
  }

  Emitter e;
  std::map<Place, Embedded> embedded;
  DenseMap<Type, Value> heaps;
  uint64_t visited = 0;
};
} // namespace

static LogicalResult liftEmbeddedResources(EntryOp entry) {
  return Lifter(entry).run();
}

namespace {
struct LiftEmbeddedResources
    : EntryPass<impl::LiftEmbeddedResourcesBase<LiftEmbeddedResources>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return liftEmbeddedResources(entry);
  }
};
} // namespace

} // namespace mlir::air
