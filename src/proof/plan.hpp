#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Takes claims whose tests pass today through strategies, each of which gets those that are still open.
class ProofPlan {
 public:
  ProofPlan(const ProofContext& context, std::vector<Claim>& claims, std::vector<Evidence>& evidence, Positions members)
      : context_(context), claims_(claims), evidence_(evidence), members_(std::move(members)) {}

 protected:
  using Condition = std::function<bool(const Claim&, const Evidence&)>;
  using Strategy = std::function<Attempts(const ProofContext&, const Claims&)>;

  [[nodiscard]] Positions chosen(const Condition& applies) const;
  [[nodiscard]] Claims claims_of(const Positions& positions) const;
  void apply(const char* name, const Condition& applies, const Strategy& strategy);

  /// The strategy, once for the claims of each key.
  static Strategy by(Strings (*key)(const Claim&), const Strategy& strategy);
  static Strings same_undo(const Claim& claim);

  /// For each test that passes with its undo, looks for a wider one.
  void widen_undos();
  void repeat(const Condition& is_new_proof);

  const ProofContext& context_;
  std::vector<Claim>& claims_;
  std::vector<Evidence>& evidence_;
  Positions members_;
};

}  // namespace pawl
