#pragma once

#include <memory>

#include "proof/prover.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

/// The prover that runs tests. All three arguments must outlive it.
std::unique_ptr<Prover> make_prover(const Toolbox& tools, TestRunner& runner, History& history);

}  // namespace pawl
