// Floats in the fewest digits that give the same bits. SPIRV-Cross writes 0.1
// as 0.100000001490116119384765625.
#include "Target/MSL/MSLCompiler.h"

#include <charconv>

namespace mlir::air {

using cross::SPIRType;

/// MSL reads a literal as a float, and then rounds that to a narrower type.
static std::string spellFloat(float value,
                              const llvm::fltSemantics &semantics) {
  std::array<char, 32> digits{};
  char *end = nullptr;
  for (int precision = 1;; ++precision) {
    end = std::to_chars(digits.begin(), digits.end(), value,
                        std::chars_format::general, precision)
              .ptr;
    float read = 0;
    std::from_chars(digits.begin(), end, read);
    APFloat rounded(read);
    bool losesInfo = false;
    rounded.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    if (rounded.convertToFloat() != value)
      continue;
    // That is 100, where the digits alone give 1e+02.
    end = std::to_chars(digits.begin(), digits.end(), read).ptr;
    break;
  }
  std::string text(digits.begin(), end);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string
MSLCompiler::constant_expression_vector(const cross::SPIRConstant &constant,
                                        uint32_t column) {
  SPIRType type = get<SPIRType>(constant.constant_type);
  type.columns = 1;
  bool isFloat = type.basetype == SPIRType::Float,
       isHalf = type.basetype == SPIRType::Half;
  SmallVector<std::string, 4> lanes;
  for (unsigned lane : llvm::seq(constant.vector_size())) {
    if (!type_is_floating_point(type) ||
        (constant.vector_size() > 1 &&
         constant.specialization_constant_id(column, lane)))
      return CompilerMSL::constant_expression_vector(constant, column);
    // A double stands for a bfloat.
    float value = isFloat  ? constant.scalar_f32(column, lane)
                  : isHalf ? constant.scalar_f16(column, lane)
                           : float(constant.scalar_f64(column, lane));
    if (std::isfinite(value))
      lanes.push_back(spellFloat(value, isFloat  ? APFloat::IEEEsingle()
                                        : isHalf ? APFloat::IEEEhalf()
                                                 : APFloat::BFloat()));
    else if (std::isinf(value))
      lanes.emplace_back(value < 0 ? "-INFINITY" : "INFINITY");
    else
      lanes.push_back(llvm::formatv("as_type<float>({0:x}u)",
                                    std::bit_cast<uint32_t>(value)));
  }
  if (isFloat && lanes.size() == 1)
    return lanes[0];
  if (llvm::all_equal(lanes))
    lanes.truncate(1);
  // A vector's constructor narrows no float to a bfloat.
  if (!isFloat && !isHalf && type.vecsize > 1)
    for (std::string &lane : lanes)
      lane = "bfloat(" + lane + ")";
  return type_to_glsl(type) + "(" + llvm::join(lanes, ", ") + ")";
}

} // namespace mlir::air
