#include "Transforms/Air/BufferTable.h"

namespace mlir::air {

constexpr unsigned recordBytes = 32, rangeBytes = 16;

Value BufferTable::getArgument(StringRef kind) {
  for (Value argument : llvm::reverse(e.entry.getArguments()))
    if (Info::of(argument).is(kind))
      return argument;
  return addArguments(
      e.entry, {{PointerType::get(e.getContext(), Space::Constant),
                 Info(e.getContext()).set("kind", kind).set("name", kind)}})[0];
}

Term BufferTable::read(Value buffer, unsigned field, Type type) {
  Value &known = fields[{buffer, field}];
  if (known)
    return e(known);
  auto argument = cast<BlockArgument>(buffer);
  Info info = Info::of(buffer);
  if (field == 0)
    info.flag("has_address");
  info.set("table_index", argument.getArgNumber())
      .flag("used")
      .attachTo(argument);
  known = e.inPrologue([&] {
    return e.load(
        type,
        e.offset(getArgument("buffer_table"),
                 e.i32(argument.getArgNumber() * recordBytes + field)),
        getBytes(type));
  });
  return e(known);
}

Term BufferTable::isInRanges(Term address, unsigned bytes) {
  Value ranges = getArgument("address_ranges");
  auto read = [&](Term position) {
    return e.load(e.getI64Type(), e.offset(ranges, position), 8);
  };
  Term count = e.load(e.getI32Type(), ranges, 8);
  return e(e.branch(count.ne(0), [&] {
    return Values{e.loop({e.boolean(false), count}, [&](Values &state) {
      Term position = e(state[1]) * rangeBytes;
      Term first = read(position), end = read(position + 8);
      state = {address.ge(first) & address.lt(end) & (end - address).ge(bytes),
               e(state[1]) - 1};
      return ~e(state[0]) & e(state[1]).ne(0);
    })[0]};
  })[0]);
}

} // namespace mlir::air
