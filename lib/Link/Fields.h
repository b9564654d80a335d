// Writes AIR's metadata.
#ifndef AIR_LINK_FIELDS_H
#define AIR_LINK_FIELDS_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Metadata.h"

namespace mlir::air::link {

/// A metadata node in the making.
struct Fields {
  template <typename... Items>
  Fields &add(const Items &...items) {
    (operands.push_back(convert(items)), ...);
    return *this;
  }
  Fields &addNames(llvm::StringRef typeName, llvm::StringRef name) {
    return add("air.arg_type_name", typeName, "air.arg_name", name);
  }
  llvm::MDNode *get() const { return llvm::MDNode::get(context, operands); }

  llvm::Metadata *convert(llvm::StringRef text) {
    return llvm::MDString::get(context, text);
  }
  llvm::Metadata *convert(uint64_t number) {
    return convert(
        llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), number));
  }
  llvm::Metadata *convert(llvm::Constant *value) {
    return llvm::ConstantAsMetadata::get(value);
  }
  llvm::Metadata *convert(const Fields &inner) { return inner.get(); }

  llvm::LLVMContext &context;
  llvm::SmallVector<llvm::Metadata *> operands;
};

} // namespace mlir::air::link

#endif // AIR_LINK_FIELDS_H
