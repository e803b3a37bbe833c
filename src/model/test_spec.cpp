#include "model/test_spec.hpp"

#include <array>

#include "base/hash.hpp"

namespace pawl {

std::string short_hash(std::string_view text) { return sha256(text).substr(0, 32); }

std::string Binding::digest() const {
  Strings fields;
  for (const auto& [name, hash] : parts) append(fields, Strings{name, hash});
  return hash_fields(fields).substr(0, 32);
}

std::string Binding::test_digest() const {
  Binding own{parts, {}};
  std::erase_if(own.parts,
                [](const auto& part) { return contains(part.first, ": ") || part.first.starts_with("setting "); });
  return own.digest();
}

std::string PartChange::describe() const {
  return part + std::array{" changed", " is no longer used", " is newly used"}.at(static_cast<std::size_t>(kind));
}

std::vector<PartChange> Binding::differences(const Binding& today) const {
  std::vector<PartChange> found;
  for (const auto& [name, hash] : parts) {
    const auto now = today.parts.find(name);
    if (now == today.parts.end()) {
      found.push_back({name, PartChange::Kind::gone});
    } else if (now->second != hash) {
      found.push_back({name, PartChange::Kind::changed});
    }
  }
  for (const auto& [name, hash] : today.parts) {
    // Shared fixtures serve many tests, and a folder of data gains files for new cases. A new one of either belongs to
    // the test's surroundings.
    if (!parts.contains(name) && !contains(name, ": autouse ") && !name.ends_with(": data"))
      found.push_back({name, PartChange::Kind::added});
  }
  return found;
}

bool TestSpec::is_own_failure(const Signature& failure, const Layout& layout) const {
  return failure.file == test.file || layout.is_test_side(failure.file);
}

bool TestSpec::is_bug(const Signature& seen, const Layout& layout) const {
  const Likeness likeness = compare(signature, seen);
  // A hand-written test fails in its own assertion, which an honest edit may reword or move.
  return likeness == Likeness::same || (likeness >= Likeness::same_type && adopted() && !signature.file.empty() &&
                                        is_own_failure(signature, layout) && is_own_failure(seen, layout));
}

}  // namespace pawl
