#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace pawl {

/// A function in a file of the project.
struct Site {
  std::string file;
  std::string function;

  auto operator<=>(const Site&) const = default;
};

enum class FailureKind { unknown, sanitizer, signal, assertion, exception, property, timeout, exit };

/// These names are stored, and are part of every key.
inline constexpr std::array failure_kind_names{"",          "sanitizer", "signal",  "assertion",
                                               "exception", "property",  "timeout", "exit"};
inline std::string to_string(FailureKind kind) { return failure_kind_names.at(static_cast<std::size_t>(kind)); }

/// What failed, and where.
struct Signature {
  FailureKind kind = FailureKind::unknown;
  std::string type;
  std::string message;
  std::string file;
  int line = 0;
  std::string function;

  /// The same for every input that hits the same bug, and after lines shift.
  std::string key;

  /// What `seal` was given. It is not stored.
  std::string statement;
  /// How release 1.0, which read less of a report, would have signed the same failure. It is not stored.
  std::vector<Signature> coarser;

  /// Sets `key`. `identity` is the terminal statement, or the masked message where there is no location.
  void seal(std::string_view identity);

  [[nodiscard]] bool is_known() const { return kind != FailureKind::unknown; }
  /// With the stack used up, a sanitizer sometimes cannot print it.
  [[nodiscard]] bool lacks_its_stack() const { return type == "stack-overflow" && file.empty(); }
  /// What has to be equal between two runs of one input.
  [[nodiscard]] std::string basis() const;
  [[nodiscard]] bool replays(const Signature& first) const;

  /// "heap-buffer-overflow in parse (src/a.c:7)".
  [[nodiscard]] std::string headline() const;

  bool operator==(const Signature& other) const;
};

/// How much a failure that was just seen has in common with a recorded one.
enum class Likeness {
  none,
  same_type,
  same_message,    ///< And the same type, at some other place.
  same_function,   ///< And the same type, at another statement.
  same_statement,  ///< And the same type, in a file or function of another name.
  same,
};

/// The one comparison of failures.
Likeness compare(const Signature& recorded, const Signature& seen);

/// Whether `stored`, in which `*` stands for a masked value, fits `text`.
bool fits_masked(const std::string& stored, const std::string& text);

std::string finding_id(std::string_view target, std::string_view key);
bool is_finding_id(std::string_view text);

/// Replaces what differs between two runs of one input: addresses and process IDs.
std::string mask_addresses(std::string message);

/// Also replaces what usually comes from the input: numbers and quoted text.
std::string mask_values(std::string message);

}  // namespace pawl
