#pragma once

#include <optional>

#include "model/report.hpp"
#include "proof/prover.hpp"

namespace pawl {

/// Why a test that passes has to be proved before its pass counts. The first that applies decides.
enum class Doubt {
  edited,        ///< It differs from its manifest.
  rebound,       ///< Its manifest differs from the base's, and anyone can recompute a hash.
  rerouted,      ///< It no longer enters the product where its receipt says.
  is_new,        ///< It is new since the base, and the run is strict.
  surroundings,  ///< Something that can reach it has changed.
  new_undo,      ///< The undo in its manifest differs from the base's.
};

/// What the evidence means for a regression.
struct Ruling {
  std::optional<Judgement> refusal = {};  ///< Nothing if the pass stands.
  std::optional<Reason> unsettled = {};   ///< A warning, and an error in a strict run.
  std::optional<Reason> remark = {};      ///< A warning in any run.
};

Ruling rule_on(Doubt doubt, const Claim& claim, const Evidence& evidence, const Layout& layout);

}  // namespace pawl
