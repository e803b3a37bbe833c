#pragma once

#include <git2.h>

#include <memory>
#include <string>

#include "base/error.hpp"

namespace pawl {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Calls a libgit2 function whose first parameter receives an object; null on failure.
template <typename T, typename... Params, typename... Args>
Owned<T> acquire(void (*release)(T*), int (*create)(T**, Params...), Args... args) {
  T* object = nullptr;
  return {create(&object, args...) == 0 ? object : nullptr, release};
}

/// Starting libgit2 takes over 10 ms, so it waits until something needs it.
void start_libgit2();

Error git_failure(std::string_view action);
git_oid to_oid(const std::string& hex);
Owned<git_commit> find_commit(git_repository* repository, const std::string& hex);
Owned<git_tree> tree_of(git_repository* repository, const std::string& commit);

}  // namespace pawl
