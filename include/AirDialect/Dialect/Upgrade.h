// Brings MLIR text of an earlier version up to date.
#ifndef AIRDIALECT_DIALECT_UPGRADE_H
#define AIRDIALECT_DIALECT_UPGRADE_H

#include "AirDialect/Dialect/Interface.h"

namespace mlir::air {

/// The attributes of an argument or result that has this `air.info`.
DictionaryAttr upgradeInfo(DictionaryAttr info);

/// Gives a spirv.module whose reflection is a dictionary the typed attribute.
LogicalResult upgradeReflection(Operation *module);

/// Upgrades a module that was parsed without verification.
LogicalResult upgrade(ModuleOp module);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_UPGRADE_H
