#include "all_pairs.hpp"
#include "generate.hpp"

namespace pawl {

TEST(Overlaps, AgreeWithAllPairs) {
  std::set<std::string> codes;
  for_seeds(400, [&](Dice& dice) {
    std::vector<ArcSet> sets(dice.below(14));
    const std::uint32_t stride = dice.below(2) == 0 ? 1 : 32;  // Arcs 64 apart share a bit of the index's sketch.
    for (auto& set : sets) {
      for (std::uint32_t arc = 0; arc < 6; ++arc) {
        if (dice.below(2) == 0) set.push_back(arc * stride);
      }
    }
    const std::vector<Relation> relations = find_relations(sets);
    EXPECT_EQ(without_covers(relations), relations_by_all_pairs(sets));
    for (const auto& relation : relations) {
      codes.insert(relation.code);
      if (relation.code != "W002") continue;
      std::set<std::uint32_t> cover;
      for (const std::size_t other : relation.others) {
        EXPECT_LT(sets[other].size(), sets[relation.subjects[0]].size());
        cover.insert(sets[other].begin(), sets[other].end());
      }
      EXPECT_TRUE(std::ranges::includes(cover, sets[relation.subjects[0]]));
    }
  });
  EXPECT_EQ(codes.size(), 3);
}

}  // namespace pawl
