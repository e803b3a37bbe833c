#pragma once

#include <string>

#include "tree/history.hpp"

namespace pawl {

/// What a change calls itself.
enum class Calling { fix, nothing, something_else };

/// `subject` is what a commit is called, and `message` all that it says.
Calling calling_in(const std::string& subject, const std::string& message);

/// By its message, the name of its branch and its entry in a changelog. `files` are those that it changed.
Calling calling_of(History& history, const Change& change, const std::set<std::string>& files);

inline bool reads_as_fix(const std::string& subject, const std::string& message) {
  return calling_in(subject, message) == Calling::fix;
}

}  // namespace pawl
