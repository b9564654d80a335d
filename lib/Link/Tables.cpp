#include "Link/Tables.h"
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Link/Builder.h"
#include "Link/Calls.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace llvm;

namespace mlir::air::link {

constexpr StringLiteral tableRole = "air.visible_function_table";

static Node findInputs(Function &entry) {
  for (StringRef list :
       {"air.kernel", "air.vertex", "air.fragment", "air.object", "air.mesh"})
    if (Node row = Node::find(entry, list))
      return row.child(2);
  return Node();
}

Expected<uint64_t> Tables::add(StringRef names, Resolver &resolver) {
  std::vector<Function *> &table = tables.emplace_back();
  for (StringRef name : split(names, ',')) {
    Expected<GlobalValue *> defined =
        name.empty() ? nullptr : resolver.require(name);
    if (!defined)
      return defined.takeError();
    table.push_back(dyn_cast_or_null<Function>(*defined));
    if (!table.back() && !name.empty())
      return makeError("--function-table: no library has a function '{0}' "
                       "(see --link-library)",
                       name);
  }
  return tables.size();
}

Error Tables::bindParameter(Argument &parameter, Node node,
                            const Options &options, Resolver &resolver,
                            NamedValues &unused) {
  unsigned location = node.after("air.location_index");
  std::optional<uint64_t> slot = node.unsignedNumber(location);
  uint64_t count = node.unsignedNumber(location + 1).value_or(1);
  if (!count || count > limits::resources)
    return makeError("malformed metadata: the length of '{0}' is wrong",
                     node.name());
  SmallVector<uint64_t> numbers;
  for (uint64_t index : seq(count)) {
    std::string key = node.name().str();
    if (slot && (count > 1 || !options.functionTables.contains(key)))
      key = std::to_string(*slot + index);
    unused.erase(key);
    if (parameter.use_empty())
      continue;
    if (options.functionTables.contains(key)) {
      if (Error error = add(options.functionTables.at(key), resolver)
                            .moveInto(numbers.emplace_back()))
        return error;
    } else if (slot && options.unboundBuffers.contains(*slot + index)) {
      numbers.push_back(0);
    } else if (node.has("air.function_constant")) {
      lacksGated = true;
      return Error::success();
    } else {
      return makeError("the function table '{0}' needs "
                       "--function-table={1}=NAME,...",
                       node.name(), key);
    }
  }
  if (parameter.use_empty())
    return Error::success();

  Builder builder(*parameter.getParent());
  SmallVector<Value *> handles;
  for (uint64_t number : numbers)
    handles.push_back(builder.CreateIntToPtr(builder.getInt64(number),
                                             builder.getPtrTy(Device)));
  Value *value = builder.assemble(parameter.getType(), handles);
  // The parameter may also point to the array.
  if (!value && parameter.getType()->isPointerTy()) {
    auto *words = ConstantDataArray::get(builder.getContext(), numbers);
    value =
        new GlobalVariable(builder.module, words->getType(),
                           /*isConstant=*/true, GlobalValue::InternalLinkage,
                           words, "", nullptr, GlobalValue::NotThreadLocal,
                           parameter.getType()->getPointerAddressSpace());
  }
  if (!value)
    return makeError("malformed metadata: '{0}' is no function table",
                     node.name());
  parameter.replaceAllUsesWith(value);
  return Error::success();
}

Error Tables::bind(Function &entry, const Options &options, Resolver &resolver,
                   std::vector<std::string> &warnings) {
  NamedValues unused = options.functionTables;
  for (Node node : findInputs(entry).children())
    if (node.has(tableRole) &&
        node.unsignedNumber(0).value_or(-1) < entry.arg_size())
      if (Error error = bindParameter(*entry.getArg(*node.unsignedNumber(0)),
                                      node, options, resolver, unused))
        return error;
  for (const std::string &key : make_first_range(unused))
    warnings.push_back("--function-table: the entry has no table " + key);
  return Error::success();
}

/// Where the table is known, a call need only choose among its functions.
Error Tables::callDirectly(CallInst &lookup) const {
  IRBuilder<> builder(&lookup);
  auto *number =
      dyn_cast<ConstantInt>(toNumber(builder, lookup.getArgOperand(0)));
  if (!number || number->getZExtValue() - 1 >= tables.size())
    return Error::success();
  ArrayRef<Function *> table = tables[number->getZExtValue() - 1];
  for (User *user : SetVector<User *>(from_range, lookup.users())) {
    auto *call = dyn_cast<CallInst>(user);
    if (!call || call->getCalledOperand() != &lookup)
      continue;
    for (Function *callee : table)
      if (callee &&
          !haveSameShape(callee->getFunctionType(), call->getFunctionType()))
        return makeError("--function-table: '{0}' is {1}, and the table's "
                         "functions are {2}",
                         callee->getName(),
                         to_string(*callee->getFunctionType()),
                         to_string(*call->getFunctionType()));
    callByIndex(*call, lookup.getArgOperand(1), table);
  }
  return Error::success();
}

Value *Tables::answer(CallInst &query, StringRef verb) const {
  IRBuilder<> builder(&query);
  Value *result = Constant::getNullValue(query.getType());
  if (verb == "get_null" || query.use_empty())
    return result;
  Value *handle = toNumber(builder, query.getArgOperand(0));
  if (verb == "is_null")
    return builder.CreateIsNull(handle);
  for (auto [index, table] : enumerate(tables)) {
    Value *isThis = builder.CreateICmpEQ(handle, builder.getInt64(index + 1));
    if (isThis == builder.getFalse())
      continue;
    if (verb == "get_size") {
      result =
          builder.CreateSelect(isThis, builder.getInt32(table.size()), result);
      continue;
    }
    for (auto [place, function] : enumerate(table))
      if (function)
        result = builder.CreateSelect(
            builder.CreateAnd(builder.CreateICmpEQ(query.getArgOperand(1),
                                                   builder.getInt32(place)),
                              isThis),
            function, result);
  }
  return result;
}

/// Whether one of the inputs, or else a member of one, is a table.
static bool hasTable(Node inputs, bool isEmbedded) {
  std::vector<Node> roots = inputs.children();
  erase_if(roots,
           [&](Node input) { return input.has(tableRole) == isEmbedded; });
  return mentions(roots, tableRole);
}

/// A gated table that was not given is refused where it is used, unless the
/// constants take it away. Answering the query might remove that use.
bool Tables::isLeftOpen(CallInst &query, Function &entry) const {
  if (!lacksGated || query.arg_empty())
    return false;
  auto *parameter = dyn_cast<Argument>(query.getArgOperand(0));
  return tables.empty() || (parameter && parameter->getParent() == &entry);
}

Error Tables::lowerQueries(Function &entry) const {
  IRBuilder<> types(entry.getContext());
  Type *handle = types.getPtrTy(Device), *number = types.getInt32Ty();
  const std::pair<StringRef, FunctionType *> queries[] = {
      {"get_function_pointer",
       FunctionType::get(types.getPtrTy(), {handle, number}, false)},
      {"get_size", FunctionType::get(number, handle, false)},
      {"is_null", FunctionType::get(types.getInt1Ty(), handle, false)},
      {"get_null", FunctionType::get(handle, false)}};
  for (auto [verb, type] : queries) {
    Function *intrinsic = entry.getParent()->getFunction(
        ("air." + verb + "_visible_function_table").str());
    if (!intrinsic || intrinsic->use_empty())
      continue;
    if (hasTable(findInputs(entry), /*isEmbedded=*/true))
      return makeError("function tables in argument buffers are not supported");
    // A table from nowhere is refused where it is reached.
    if (!hasTable(findInputs(entry), /*isEmbedded=*/false))
      break;
    for (Use &use : make_early_inc_range(intrinsic->uses())) {
      auto *query = dyn_cast<CallInst>(use.getUser());
      if (!query || !query->isCallee(&use) || query->getFunctionType() != type)
        return makeError("malformed call of '{0}'", intrinsic->getName());
      if (verb.starts_with("get_") && isLeftOpen(*query, entry))
        continue;
      if (verb == "get_function_pointer")
        if (Error error = callDirectly(*query))
          return error;
      query->replaceAllUsesWith(answer(*query, verb));
      query->eraseFromParent();
    }
  }
  return Error::success();
}

} // namespace mlir::air::link
