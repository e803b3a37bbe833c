#include "model/manifest.hpp"

#include <array>

#include "base/hash.hpp"

namespace pawl {
namespace {

std::string control_id(const Manifest& manifest, const std::string& replaces) {
  const std::string witness = manifest.witness ? manifest.witness->sha256 : "";
  return "ctl_" + hash_fields({replaces, manifest.test.label(), witness, manifest.binding.digest()}).substr(0, 12);
}

}  // namespace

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

bool Manifest::is_own_failure(const Signature& failure, const Layout& layout) const {
  return failure.file == test.file || layout.is_test_side(failure.file);
}

void Manifest::record_control(const std::string& action, const std::string& unproven) {
  const std::string replaces = controls.empty() ? "" : controls.back().id;
  controls.push_back({control_id(*this, replaces), action, timestamp(), replaces, unproven});
}

const Control* Manifest::current_control() const {
  if (controls.empty() || controls.back().id != control_id(*this, controls.back().replaces)) return nullptr;
  return &controls.back();
}

bool Manifest::same_guard(const Manifest& other) const {
  const auto guard = [](const Manifest& m) {
    return std::tie(m.kind, m.framework, m.target, m.call, m.signature, m.witness, m.test, m.binding, m.receipt,
                    m.proof, m.time_limit);
  };
  const auto original_hash = [](const Manifest& m) { return m.original ? m.original->sha256 : ""; };
  return guard(*this) == guard(other) && original_hash(*this) == original_hash(other);
}

bool Manifest::is_bug(const Signature& seen, const Layout& layout) const {
  const Likeness likeness = compare(signature, seen);
  // A hand-written test fails in its own assertion, which an honest edit may reword or move.
  return likeness == Likeness::same || (likeness >= Likeness::same_type && adopted() && !signature.file.empty() &&
                                        is_own_failure(signature, layout) && is_own_failure(seen, layout));
}

}  // namespace pawl
