// One ray query: Vulkan's, and what Metal's has beside it.
#ifndef AIR_LINK_RAYS_QUERY_H
#define AIR_LINK_RAYS_QUERY_H

#include "Link/Builder.h"

namespace mlir::air::link {

/// The operands of `intersect` and of `reset`.
struct Ray {
  llvm::Value *origin, *direction, *least, *most, *structure;
  /// Null without instancing.
  llvm::Value *mask = nullptr;
  /// Null for a query.
  llvm::Value *table = nullptr, *payload = nullptr;
  llvm::Value *winding, *triangleCull, *geometryCull, *opacityCull, *opacity,
      *acceptsAny;
};

enum HitKind : unsigned { Miss, TriangleHit, BoxHit };

class Query {
public:
  /// `state` points to a variable that `create` has made.
  Query(Builder &builder, llvm::Value *state);
  static Query create(Builder &builder, unsigned number);

  void start(const Ray &ray);
  llvm::Value *proceed();
  void terminate();
  void confirm();
  /// A distance outside the ray's range is no hit.
  void generate(llvm::Value *distance);

  /// By the name that Metal's getters have; null for any other. What the hit
  /// lacks is zero.
  llvm::Value *get(llvm::StringRef field, bool isCommitted);
  /// The place of the candidate's function in a table.
  llvm::Value *getTablePlace();

  Builder &builder;
  llvm::Value *state;

private:
  enum Field { Number, Structure, Flips, Origin, Direction, Least, Most };
  llvm::Value *load(Field field);
  void store(Field field, llvm::Value *value);
  llvm::Value *call(llvm::StringRef verb, llvm::Type *result,
                    bool isCommitted = false,
                    llvm::ArrayRef<llvm::Value *> operands = {});
  llvm::Value *getFlags(const Ray &ray, llvm::Value *&missesAll);
  llvm::Value *getKind(bool isCommitted);
  llvm::Value *getOfHit(llvm::StringRef field, bool isCommitted);
  llvm::Value *loadRecord(llvm::Value *offset, size_t member, llvm::Type *type);
  llvm::Value *getInstanceRecord(bool isCommitted);
  llvm::Value *getGeometryRecord(bool isCommitted);

  llvm::StructType *type;
};

/// A call site has one query, so the one that `made` gives must be done with
/// before that call runs again.
llvm::Error checkLifetime(llvm::CallInst &made);

} // namespace mlir::air::link

#endif // AIR_LINK_RAYS_QUERY_H
