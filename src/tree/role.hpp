#pragma once

#include "store/config.hpp"

namespace pawl {

/// What a file is for, as far as its name tells. A role may save work or word a message, but never gives a pass.
enum class Role {
  product,  ///< Source code that is not the tests'.
  test,     ///< Tests, their helpers and their data.
  prose,
  pawl,   ///< A manifest, a generated test or its witness.
  other,  ///< Build files, settings, scripts, data, and whatever else pawl does not know.
};

Role role_of(const Config& config, const std::string& file);

/// Whether a change to the file may be a fix.
inline bool may_hold_a_fix(const Config& config, const std::string& file) {
  const Role role = role_of(config, file);
  return role == Role::product || (role == Role::other && file != config_file);
}

/// Whether users get the file: it is no test, prose or example, and no setting of CI or of a developer's tool.
bool is_product(const Config& config, const std::string& file);

bool is_changelog(const std::string& file);

/// Whether the file names the packages that a project depends on, or locks their versions.
bool lists_dependencies(const std::string& file);

}  // namespace pawl
