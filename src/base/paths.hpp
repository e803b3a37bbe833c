#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace pawl {

/// Throws unless `relative` is a path that, as written, stays below the project root and out of `.git`.
void require_relative(std::string_view relative);

/// `root / relative`. Throws if the path, or a symlink on it, leads outside `root`, which must be canonical.
fs::path resolve_inside(const fs::path& root, std::string_view relative);

/// `path` from `root`, or nothing if it lies elsewhere. Looks at the text only.
std::optional<std::string> relative_to(const fs::path& root, const fs::path& path);

bool is_below(std::string_view path, std::string_view folder);

/// The way from the folder of `file` back to the root, such as "../..".
std::string way_up(std::string_view file);

bool is_cpp_source(std::string_view path);
bool is_cpp_header(std::string_view path);
bool is_cmake_file(std::string_view path);

/// Whether pytest collects the file by default.
bool is_pytest_module(std::string_view path);

inline constexpr const char* test_side_pattern =
    R"((^|/)((unit_?)?tests?|testing|fuzz(ers?|ing)?)/|(^|/)tests?[_-]?(data|files|cases|utils?|helpers?|support|lib|common)[/.])"
    R"(|(^|/)(conftest\.py|tests?[_.][^/]*)$|[_-](unit)?tests?\.\w+$)";

/// Whether, by the usual naming, the file belongs to the tests and not to the product.
bool is_test_side(std::string_view path);

}  // namespace pawl
