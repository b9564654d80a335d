// A batch's folder: its file names, its index, and what an earlier run left.
#ifndef AIR_OPT_FOLDER_H
#define AIR_OPT_FOLDER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::air {

struct OutputFile {
  /// Empty if there is no such file.
  std::string name;
  /// Tells a later run that the file is still what this one wrote.
  std::string hash;
};

/// A row of index.json.
struct IndexRow {
  std::string name, stage, input, place;
  OutputFile code, reflection;
  /// If not empty, the files were not written.
  std::string reason;
  std::string diagnostics;
};

std::string hashContent(llvm::StringRef content);

/// A name that stays in its folder, and that any shell takes as it is.
std::string toFileName(llvm::StringRef text);

class Folder {
public:
  /// `soleInput` is the input of the rows that name none.
  explicit Folder(llvm::StringRef path, llvm::StringRef soleInput = "")
      : path(path), soleInput(soleInput) {}

  std::string getPath(llvm::StringRef name) const;
  std::string getIndexPath() const { return getPath("index.json"); }

  /// Creates the folder, and takes an earlier run's index away: it is no
  /// longer true once the first file is replaced.
  llvm::Error begin();
  /// Removes what the earlier run wrote for entries that are now refused,
  /// names what else it left, and writes the index.
  llvm::Error finish(llvm::ArrayRef<IndexRow> rows,
                     llvm::ArrayRef<std::string> inputs);

private:
  /// Leaves in `earlier` what stays in the folder and is still air-opt's.
  void clearEarlierFiles(llvm::ArrayRef<IndexRow> rows,
                         llvm::ArrayRef<std::string> inputs);

  std::string path, soleInput;
  std::vector<IndexRow> earlier;
  llvm::sys::TimePoint<> earlierTime;
};

/// Gives each row names that stay in the folder, and differ even where case
/// does not count.
void chooseFileNames(llvm::MutableArrayRef<IndexRow> rows,
                     llvm::StringRef extension, bool reflects);

} // namespace mlir::air

#endif // AIR_OPT_FOLDER_H
