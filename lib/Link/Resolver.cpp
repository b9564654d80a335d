#include "Link/Resolver.h"
#include "AirDialect/Error.h"
#include "Container/Node.h"
#include "Container/Splitter.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace mlir::air::link {

/// Ends the name by which a shader calls a visible function.
constexpr StringLiteral referenceSuffix = ".MTL_VISIBLE_FN_REF";

Resolver::Resolver(Module &module, const Library &own,
                   ArrayRef<DefinitionFinder> others)
    : module(module), finders{own.getFinder()} {
  append_range(finders, others);
}

/// Leaves one symbol, so that nothing else can clash with another library's.
static void hideAllBut(Module &part, StringRef name) {
  for (GlobalObject &global : part.global_objects())
    if (!global.isDeclaration() && !global.hasAppendingLinkage())
      global.setLinkage(global.getName() == name
                            ? GlobalValue::ExternalLinkage
                            : GlobalValue::InternalLinkage);
  for (NamedMDNode &list : make_early_inc_range(part.named_metadata()))
    if (!is_contained({"air.function_constants", "air.intersection",
                       "air.sampler_states", "llvm.dbg.cu"},
                      list.getName()))
      list.eraseFromParent();
}

/// Each module has its own copy of a function constant.
static Error mergeFunctionConstants(Module &module) {
  NamedMDNode *list = module.getNamedMetadata("air.function_constants");
  if (!list)
    return Error::success();
  std::map<std::optional<uint64_t>, Node> byIndex;
  for (MDNode *operand : list->operands()) {
    Node row(operand);
    Node &first = byIndex.try_emplace(row.unsignedNumber(3), row).first->second;
    auto *kept = first.global(0), *copy = row.global(0);
    if (first.text(1) != row.text(1) || first.text(2) != row.text(2) ||
        (kept && copy && kept->getType() != copy->getType()))
      return makeError("the function constants '{0} {1}' and '{2} {3}' have "
                       "the same index",
                       first.text(1), first.text(2), row.text(1), row.text(2));
    if (!kept)
      first = row;
    else if (copy && copy != kept)
      copy->replaceUsesWithIf(kept, [](Use &) { return true; });
  }
  list->clearOperands();
  for (Node row : make_second_range(byIndex))
    list->addOperand(row.getTuple());
  return Error::success();
}

static Error checkKinds(const GlobalValue *declared,
                        const GlobalValue &defined) {
  if (!declared || (declared->getType() == defined.getType() &&
                    isa<Function>(declared) == isa<Function>(defined)))
    return Error::success();
  return makeError("'{0}' is declared as one thing and defined as another",
                   defined.getName());
}

Error Resolver::bringIn(Definition definition) {
  const std::string &name = definition.entry->name;
  auto whole =
      definition.library->loadModule(*definition.entry, module.getContext());
  if (!whole)
    return makeError("cannot link '{0}': {1}", name,
                     toString(whole.takeError()));
  GlobalValue *defined = (*whole)->getNamedValue(name);
  if (!isa_and_present<GlobalObject>(defined) || defined->isDeclaration())
    return makeError("cannot link '{0}': its module does not define it", name);
  if (Error error = checkKinds(module.getNamedValue(name), *defined))
    return error;
  auto part = Splitter(**whole).extract(*defined, Faults());
  if (!part)
    return part.takeError();
  hideAllBut(**part, name);
  if (!linker)
    linker.emplace(module);
  if (linker->linkInModule(std::move(*part)))
    return makeError("cannot link '{0}': its module does not fit the entry's",
                     name);
  return mergeFunctionConstants(module);
}

Expected<GlobalValue *> Resolver::require(StringRef name) {
  GlobalValue *known = module.getNamedValue(name);
  if (known && known->hasLocalLinkage())
    known->setName(name + ".local");
  else if (known && !known->isDeclaration())
    return known;
  for (const DefinitionFinder &find : finders) {
    Expected<Definition> definition = find(name);
    if (!definition)
      return definition.takeError();
    if (!definition->entry)
      continue;
    if (Error error = bringIn(*definition))
      return error;
    return module.getNamedValue(name);
  }
  return nullptr;
}

Expected<std::vector<std::string>> Resolver::listIntersectionFunctions() const {
  std::vector<std::string> names;
  StringSet<> seen;
  for (const DefinitionFinder &find : finders)
    for (unsigned place = 0;; ++place) {
      Expected<Definition> found =
          find((intersectionPrefix + Twine(place)).str());
      if (!found)
        return found.takeError();
      if (!found->entry)
        break;
      if (seen.insert(found->entry->name).second)
        names.push_back(found->entry->name);
    }
  return names;
}

Error Resolver::resolve(StringRef declared) {
  StringRef name = declared;
  bool isReference = name.consume_back(referenceSuffix);
  Expected<GlobalValue *> defined = require(name);
  if (!defined)
    return defined.takeError();
  GlobalValue *reference = module.getNamedValue(declared);
  if (!isReference || !*defined || !reference)
    return Error::success();
  if (Error error = checkKinds(reference, **defined))
    return error;
  reference->replaceAllUsesWith(*defined);
  reference->eraseFromParent();
  return Error::success();
}

Error Resolver::resolveDeclarations() {
  // By name, since linking replaces the declarations.
  StringSet<> seen;
  std::vector<std::string> pending;
  do {
    for (const std::string &name : std::exchange(pending, {}))
      if (Error error = resolve(name))
        return error;
    for (GlobalObject &global : module.global_objects())
      if (StringRef name = global.getName();
          global.isDeclaration() && !global.use_empty() &&
          !name.starts_with("air.") && !name.starts_with("llvm.") &&
          !name.starts_with("__tensorops_") && seen.insert(name).second)
        pending.push_back(name.str());
  } while (!pending.empty());
  return Error::success();
}

} // namespace mlir::air::link
