#include "model/manifest.hpp"

#include "base/hash.hpp"

namespace pawl {
namespace {

std::string control_id(const Manifest& manifest, const std::string& replaces) {
  const std::string witness = manifest.witness ? manifest.witness->sha256 : "";
  return "ctl_" + hash_fields({replaces, manifest.test.label(), witness, manifest.binding.digest()}).substr(0, 12);
}

}  // namespace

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

}  // namespace pawl
