// Transitional: the work of passes that other passes still run.
#ifndef AIR_TRANSFORMS_STEPS_H
#define AIR_TRANSFORMS_STEPS_H

#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "Dialect/Info.h"

#endif // AIR_TRANSFORMS_STEPS_H
