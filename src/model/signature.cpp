#include "model/signature.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace pawl {

bool fits_masked(const std::string& stored, const std::string& text) {
  if (stored == text || !contains(stored, "*")) return stored == text;
  Strings pieces = split(stored, "*");
  for (auto& piece : pieces) piece = RE2::QuoteMeta(piece);
  return RE2::FullMatch(text, RE2(join(pieces, ".*"), RE2::Latin1));
}

void Signature::seal(std::string_view identity) {
  statement = identity;
  key = hash_fields({to_string(kind), type, file, function, statement}).substr(0, 32);
}

Likeness compare(const Signature& recorded, const Signature& seen) {
  if (seen.key == recorded.key) return Likeness::same;
  Likeness best = Likeness::none;
  for (const auto& older : seen.coarser) best = std::max(best, compare(recorded, older));
  if (seen.kind != recorded.kind || seen.type != recorded.type) return best;
  if (seen.lacks_its_stack() || seen.kind == FailureKind::timeout) return Likeness::same;
  if (recorded.file.empty() && seen.file.empty() && fits_masked(recorded.message, seen.message)) return Likeness::same;
  if (recorded.file.empty() || seen.file.empty()) return std::max(best, Likeness::same_type);
  Signature resealed = recorded;
  resealed.seal(seen.statement);
  const bool is_same_function = seen.file == recorded.file && seen.function == recorded.function;
  const bool is_same_message = !seen.message.empty() && seen.message == recorded.message;
  return std::max(best, resealed.key == recorded.key ? Likeness::same_statement
                        : is_same_function           ? Likeness::same_function
                        : is_same_message            ? Likeness::same_message
                                                     : Likeness::same_type);
}

bool Signature::operator==(const Signature& other) const {
  const auto stored = [](const Signature& one) {
    return std::tie(one.kind, one.type, one.message, one.file, one.line, one.function, one.key);
  };
  return stored(*this) == stored(other);
}

std::string Signature::basis() const {
  if (kind == FailureKind::property) return "the same property on the same input";
  return file.empty() ? "type and message" : "type, message and location";
}

bool Signature::replays(const Signature& first) const {
  if (key != first.key) return false;
  // Without a location the key holds the message already, less the time stamps and counters in it.
  if (kind == FailureKind::property || file.empty()) return true;
  return message == first.message && line == first.line;
}

std::string Signature::headline() const {
  if (kind == FailureKind::property) return fmt::format("property {} of {}", type, function);
  if (file.empty()) return message.empty() ? type : fmt::format("{}: {}", type, shorten(message, 100));
  return fmt::format("{}{} ({}{})", type, function.empty() ? "" : " in " + function, file,
                     line > 0 ? fmt::format(":{}", line) : "");
}

std::string finding_id(std::string_view target, std::string_view key) {
  return "fnd_" + hash_fields({std::string(target), std::string(key)}).substr(0, 12);
}

bool is_finding_id(std::string_view text) {
  return text.size() == 16 && text.starts_with("fnd_") &&
         text.find_first_not_of("0123456789abcdef", 4) == std::string_view::npos;
}

std::string mask_addresses(std::string message) {
  static const RE2 address("0x[0-9a-fA-F]{6,}");
  static const RE2 process("==[0-9]+==");
  RE2::GlobalReplace(&message, address, "0x...");
  RE2::GlobalReplace(&message, process, "");
  return message;
}

std::string mask_values(std::string message) {
  static const RE2 quoted(R"((^|\W)("(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`']*[`']))", RE2::Latin1);
  static const RE2 number(R"(-?\b(0x[0-9a-fA-F.]+|[0-9a-f]*[0-9][0-9a-f]{6,}\b|[0-9]+(\.[0-9]+)*))", RE2::Latin1);
  RE2::GlobalReplace(&message, quoted, R"(\1*)");
  RE2::GlobalReplace(&message, number, "*");
  return message;
}

}  // namespace pawl
