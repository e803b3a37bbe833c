#pragma once

#include <functional>
#include <vector>

#include "base/process.hpp"

namespace pawl {

/// How the kernel keeps a child from writing somewhere.
enum class Enforcement {
  mounts,    ///< Read-only mounts in a namespace of the child's own. Exact, but containers often forbid it.
  landlock,  ///< A list of what is allowed, so nothing new can be made in a folder above a closed one.
  none,
};

/// The best that works here. Tried once.
Enforcement enforcement();

/// What holds for every child. Of the places that hold a path, the deepest decides; other paths are open.
struct Confinement {
  std::vector<fs::path> closed;
  std::vector<fs::path> open;
  Environment env;
};

/// `make` is called once, before the next child starts.
void confine_children(std::function<Confinement()> make);

/// A confinement in the form in which a new child enters it.
class Cell {
 public:
  /// The one that all children get.
  static const Cell& current();
  Cell(const Confinement& confinement, Enforcement how);

  [[nodiscard]] const Environment& env() const { return env_; }
  /// Confines the calling process, and sets errno if it cannot. Safe to call after vfork().
  [[nodiscard]] bool enter() const noexcept;

 private:
  struct Rule {
    fs::path path;
    bool is_open = false;
  };
  void allow(const fs::path& path, bool is_open) const;
  [[nodiscard]] bool mount_rules() const noexcept;

  Enforcement how_;
  Environment env_;
  std::vector<Rule> rules_;  ///< Outer ones first. Each reverses the one around it.
  std::string user_map_;
  std::string group_map_;
  Descriptor ruleset_;
};

/// The first line of a child's output that says what it would say of a write that the confinement refused, or "".
std::string find_refused_write(std::string_view output);

}  // namespace pawl
