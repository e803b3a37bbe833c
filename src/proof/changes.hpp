#pragma once

#include <optional>

#include "toolbox/toolbox.hpp"
#include "tree/history.hpp"

namespace pawl {

/// What a file held before a change, under whatever name.
FileState content_before(History& history, const Change& change, const std::string& file);

/// One file on either side of a change.
struct Versions {
  FileState before;
  FileState after;
  bool holds_tests = false;  ///< They are left out of both.
};

Versions product_versions(const Toolbox& tools, History& history, const Change& change, const std::string& file);

/// The content of that one of the `gone` files which was renamed to `file`, as git would judge it.
std::optional<FileState> before_rename(const std::string& file, const std::string& text, const Overlay& gone);

}  // namespace pawl
