// Reads the JSON of an audit on stdin, and times its analysis against the all-pairs oracle.
#include <iostream>

#include "all_pairs.hpp"
#include "base/clock.hpp"
#include "base/json.hpp"

int main() {
  using namespace pawl;
  const Json audit = Json::parse(std::cin);
  std::vector<ArcSet> sets;
  for (const Json& test : audit.at("tests")) sets.push_back(test.at("arcs"));
  const Stopwatch watch;
  const auto indexed = find_relations(sets);
  const Seconds index_seconds = watch.elapsed();
  const auto paired = relations_by_all_pairs(sets);
  std::cout << Json{{"index", index_seconds},
                    {"all_pairs", watch.elapsed() - index_seconds},
                    {"relations", paired.size()},
                    {"same", without_covers(indexed) == paired}};
}
