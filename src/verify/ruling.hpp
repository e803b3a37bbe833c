#pragma once

#include "proof/claim.hpp"

namespace pawl {

/// What the evidence means for a regression whose test passes.
struct Ruling {
  std::optional<Judgement> refusal = {};  ///< Nothing if the pass stands.
  std::optional<Reason> unsettled = {};   ///< A warning, and an error in a strict run.
  std::optional<Reason> remark = {};      ///< A warning in any run.
};

Ruling rule_on(const Claim& claim, const Evidence& evidence, const Layout& layout);

/// Why the regression is no guard any more, with the one step that mends it; nothing if the evidence does not say so.
std::optional<Reason> find_refutation(const Claim& claim, const Evidence& evidence, const Layout& layout);

}  // namespace pawl
