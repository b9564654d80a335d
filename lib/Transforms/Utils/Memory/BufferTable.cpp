#include "Transforms/Utils/Memory/BufferTable.h"
#include "AirDialect/Options.h"
#include "Dialect/Info.h"

namespace mlir::air {

constexpr unsigned recordBytes = 32, rangeBytes = 16;

BufferTable::BufferTable(Emitter &emitter)
    : e(emitter), isMetal(Options::of(e.entry).target == Target::Metal) {}

Term BufferTable::getAddress(Value buffer) {
  return isMetal ? e.term<AddressOp>(e.getI64Type(), buffer)
                 : read(buffer, 0, e.getI64Type());
}

/// An array of one at the end of a struct stands for one of any length.
static bool isOpenEnded(const Info &layout) {
  std::vector<Info> members = layout.list("members");
  return !members.empty() &&
         (members.back().number("count") == 1 || isOpenEnded(members.back()));
}

Term BufferTable::getLength(Value buffer) {
  Info info = Info::of(buffer);
  if (isMetal && info.has("size") && !isOpenEnded(info))
    return e.constant(e.getI64Type(), *info.number("size"));
  Term length = read(buffer, 8, e.getI64Type());
  // A uniform buffer is declared no longer than its type.
  return Options::of(e.entry).uniformBuffers && info.number("size") > 0 &&
                 getSpace(buffer) == Space::Constant
             ? length.min(*info.number("size"))
             : length;
}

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

std::pair<Term, Term> BufferTable::getFirstRange() {
  if (!firstRange)
    firstRange = e.inPrologue([&] {
      Value ranges = getArgument("address_ranges");
      // Without a range, the header is read in its place.
      Term hasOne = e.load(e.getI32Type(), ranges, 8).ne(0);
      Term bounds = e.load(withLanes(e.getI64Type(), 2),
                           e.offset(ranges, hasOne.resize(32), rangeBytes), 8);
      return hasOne.select(bounds, 0);
    });
  return {e(firstRange)[0], e(firstRange)[1] - e(firstRange)[0]};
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
