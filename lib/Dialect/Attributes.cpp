#include "AirDialect/Attributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::air {

static FailureOr<Real> parseReal(AsmParser &parser) {
  Real real;
  return parser.parseFloat(real.value) ? FailureOr<Real>(failure()) : real;
}

template <typename Element>
static FailureOr<SmallVector<Element>> parseList(AsmParser &parser) {
  SmallVector<Element> list;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        FailureOr<Element> element = FieldParser<Element>::parse(parser);
        if (succeeded(element))
          list.push_back(*element);
        return ParseResult(LogicalResult(element));
      }))
    return failure();
  return list;
}

template <typename Element>
static void printList(AsmPrinter &printer, ArrayRef<Element> list) {
  printer << '[';
  llvm::interleaveComma(list, printer, [&](const Element &element) {
    if constexpr (std::is_enum_v<Element>)
      printer.printKeywordOrString(stringifyEnum(element));
    else
      printer.printStrippedAttrOrType(element);
  });
  printer << ']';
}

} // namespace mlir::air

#include "AirDialect/Enums.cpp.inc"
#include "AirDialect/OptionEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "AirDialect/Attributes.cpp.inc"

void mlir::air::AirDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "AirDialect/Attributes.cpp.inc"
      >();
}
