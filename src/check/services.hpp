#pragma once

#include "proof/prover.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

/// What the commands work with. The command line makes each once; a test may give the prover a fake runner.
struct Services {
  const Workspace& workspace;
  Toolbox& tools;
  History& history;
  Prover& prover;

  [[nodiscard]] const Config& config() const { return workspace.config; }
  [[nodiscard]] const Layout& layout() const { return workspace.config.layout; }
};

}  // namespace pawl
