// A plugin for clang-tidy. It reports nothing in system headers, but still
// walks them to find each node's parent, and MLIR's take four fifths of its
// time.
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
struct Narrower : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *declaration : context.getTranslationUnitDecl()->decls())
      if (SourceLocation place = declaration->getLocation();
          place.isValid() &&
          !context.getSourceManager().isInSystemHeader(place))
        own.push_back(declaration);
    context.setTraversalScope(own);
  }
};

struct Action : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<Narrower>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<Action> registration("skip-system-headers", "");
} // namespace
