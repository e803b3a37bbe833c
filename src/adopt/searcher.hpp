#pragma once

#include "adopt/guard_search.hpp"

namespace pawl {

/// A search for guards, and what it knows of the project's tests. Several can take turns, each with its own builds.
class Searcher {
 public:
  /// The first, number 0, uses the tools and the copies of `services`.
  Searcher(std::size_t number, const Services& services, Adoption& adoption, const Strings& paths,
           const std::vector<Manifest>& known, Findings& result);

  [[nodiscard]] TestCatalog& catalog() { return catalog_; }
  [[nodiscard]] GuardSearch& search() { return search_; }

 private:
  struct OwnTools {
    OwnTools(const Services& services, std::size_t number);

    Workspace workspace;
    Toolbox tools;
    Prover prover;
  };

  std::unique_ptr<OwnTools> own_;
  Services services_;
  TestCatalog catalog_;
  GuardSearch search_;
};

/// How many are worth their builds from scratch. An undo in C or C++ mostly changes one file, which keeps only one core
/// busy.
std::size_t count_searchers(const Services& services, const Fixes& open);

}  // namespace pawl
