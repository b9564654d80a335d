#ifndef AIRDIALECT_ENUMBASE_TD
#define AIRDIALECT_ENUMBASE_TD

include "mlir/IR/EnumAttr.td"

// Each case is its C++ name and its spelling.
class Air_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases),
                           I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::air";
}

// Each case has Metal's own name, in C++ too.
class Air_NamedEnum<string name, string summary, list<string> cases>
    : Air_Enum<name, summary, !foreach(case, cases, [case, case])>;

class Air_Bits<string name, string summary, list<list<string>> cases>
    : I32BitEnumAttr<name, summary, !listconcat(
          [I32BitEnumAttrCaseNone<"None", "none">],
          !foreach(i, !range(cases),
                   I32BitEnumAttrCaseBit<cases[i][0], i, cases[i][1]>))> {
  let cppNamespace = "::mlir::air";
}

#endif // AIRDIALECT_ENUMBASE_TD
