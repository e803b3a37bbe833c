#pragma once

#include <array>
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
  /// Each child may write there, and nobody else sees that. Only for places that pass `can_discard_writes`.
  std::vector<fs::path> discarded = {};
};

/// Whether an overlay can be laid on the folder here.
bool can_discard_writes(const fs::path& folder);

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
    std::string overlay = {};  ///< The options of the mount that takes the writes to a closed place.
  };
  void allow(const fs::path& path, bool is_open) const;
  [[nodiscard]] bool mount_rules() const noexcept;
  [[nodiscard]] bool mount_overlay(const Rule& rule) const noexcept;

  Enforcement how_;
  Environment env_;
  std::vector<Rule> rules_;                  ///< Outer ones first. Each reverses the one around it.
  std::array<fs::path, 3> overlay_folders_;  ///< A mount point, and on it the upper and the work folder.
  std::string user_map_;
  std::string group_map_;
  Descriptor ruleset_;
};

/// The first line of a child's output that says what it would say of a write that the confinement refused, or "".
std::string find_refused_write(std::string_view output);

}  // namespace pawl
