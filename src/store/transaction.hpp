#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/json.hpp"

namespace pawl {

/// Changes several files of a checkout all at once or not at all, under the checkout's lock.
///
/// New contents wait in `.pawl/draft/`. Renaming that folder to `.pawl/journal/` is the commit; what remains is
/// renames and removals. A journal that a power cut left behind is finished by the next transaction.
class Transaction {
 public:
  explicit Transaction(fs::path root);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Does nothing if the file holds these bytes already.
  void write(const std::string& path, std::string_view bytes);
  void remove(const std::string& path);
  void commit();

 private:
  void finish_journal() const;

  fs::path root_;
  FolderLock lock_;
  fs::path store_;
  Json steps_ = Json::array();
};

/// For a command that reads what it is about to change: completes an earlier one first, if one was cut off.
void finish_interrupted_write(const fs::path& root);

}  // namespace pawl
