#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "model/finding.hpp"
#include "model/report.hpp"
#include "store/transaction.hpp"

namespace pawl {

inline constexpr std::size_t max_stored_originals = 64;
inline constexpr std::size_t max_card_messages = 20;

Json minimization_json(const Minimization& minimized);

/// The finding store in `.pawl/`: a bundle per finding, and an append-only index of what happened to each.
/// Nothing damaged is overwritten: it is named in `warnings()` and left as it is.
class FindingStore {
 public:
  explicit FindingStore(fs::path root) : root_(std::move(root)) {}

  [[nodiscard]] Strings ids() const;

  /// The evidence card with its witness. Throws if the bundle is damaged.
  [[nodiscard]] std::optional<Finding> load(const std::string& id) const;
  [[nodiscard]] std::vector<Input> originals(const std::string& id) const;

  /// What `verify ID`, `rebind` and `retire` recorded, oldest first.
  [[nodiscard]] std::vector<Json> results(const std::string& id) const;

  /// Adds the finding, or merges its inputs into the bundle that it has.
  void add(Transaction& transaction, const Finding& finding);
  void record(Transaction& transaction, const std::string& id, const std::string& event, const Judgement& judgement);

  /// Appends the events of `add` and `record` to the index. Call once, before committing.
  void flush_index(Transaction& transaction);

  /// Writes the index anew from the bundles, and keeps the old one beside it. Returns the number of events.
  std::size_t rebuild_index();

  /// Adds a warning if the index is damaged.
  void check_index();

  [[nodiscard]] const Strings& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;
  void append_events(Transaction& transaction, const std::string& path, const std::string& lines);

  fs::path root_;
  std::string new_events_;
  Strings warnings_;
};

}  // namespace pawl
