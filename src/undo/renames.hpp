#pragma once

#include <map>

#include "base/text.hpp"

namespace pawl {

/// New names by old ones.
using Renames = std::map<std::string, std::string>;

/// The names that stand in place of others in lines which are otherwise alike. Strings are not looked into.
Renames replaced_names(const Strings& before, const Strings& after);

/// Those of them that were replaced throughout: `after` lacks the old name, and `before` the new one.
Renames find_renames(const Strings& before, const Strings& after);

bool has_word(std::string_view text, std::string_view word);

/// The text with each whole word replaced.
std::string renamed(std::string_view text, const Renames& names);
Strings renamed(Strings lines, const Renames& names);

}  // namespace pawl
