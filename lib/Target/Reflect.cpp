#include "Target/Reflect.h"

#include "AirDialect/SPIRV/Target.h"

namespace mlir::air {

namespace json = llvm::json;

static std::string toUTF8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static json::Value toJSON(Attribute attr) {
  return TypeSwitch<Attribute, json::Value>(attr)
      .Case([](BoolAttr flag) { return flag.getValue(); })
      .Case([](IntegerAttr number) { return number.getValue().getSExtValue(); })
      .Case([](FloatAttr number) {
        // JSON has no infinity.
        double limit = std::numeric_limits<float>::max();
        return std::fmin(std::fmax(number.getValueAsDouble(), -limit), limit);
      })
      .Case([](StringAttr text) { return toUTF8(text); })
      .Case([](ArrayAttr list) {
        return json::Array(llvm::map_range(list, toJSON));
      })
      .Case([](DictionaryAttr dictionary) {
        json::Object object;
        for (NamedAttribute entry : dictionary)
          object[toUTF8(entry.getName())] = toJSON(entry.getValue());
        return object;
      })
      .Default([](Attribute) { return nullptr; });
}

json::Object reflect(spirv::ModuleOp module) {
  json::Object reflection;
  if (auto known = module->getAttrOfType<DictionaryAttr>(reflectionAttrName))
    reflection = std::move(*toJSON(known).getAsObject());
  reflection["version"] = 1;
  reflection["target"] = getName(Options::of(module).target);
  if (auto entries = getEntryPoints(module); !entries.empty())
    reflection.try_emplace("entry_point", toUTF8(entries.front().second));
  return reflection;
}

std::string print(json::Object reflection) {
  return llvm::formatv("{0:2}\n", json::Value(std::move(reflection)));
}

json::Object *findResource(json::Object &reflection, Operation *variable) {
  json::Array *resources = reflection.getArray("resources");
  auto index = variable->getAttrOfType<IntegerAttr>(resourceAttrName);
  if (!resources || !index || index.getValue().uge(resources->size()))
    return nullptr;
  return (*resources)[index.getValue().getZExtValue()].getAsObject();
}

std::string reflectSPIRV(ModuleOp module, const SPIRVBinary &binary) {
  json::Object reflection = reflect(getSPIRVModule(module));
  reflection["capabilities"] = binary.capabilities;
  reflection["extensions"] =
      json::Array(llvm::map_range(binary.extensions, toUTF8));
  reflection["features"] = binary.features;
  return print(std::move(reflection));
}

} // namespace mlir::air
