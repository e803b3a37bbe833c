#pragma once

#include <memory>

#include "frameworks/framework.hpp"
#include "syntax/braced_source.hpp"
#include "syntax/language.hpp"

namespace pawl {

std::unique_ptr<Framework> make_go_framework();
std::unique_ptr<Framework> make_rust_framework();
std::unique_ptr<Framework> make_javascript_framework();
/// JavaScript tests that a file makes as it runs, as from a folder of examples.
std::unique_ptr<Framework> make_computed_tests();
/// `make check`, `make test` and `npm test`, each as one test.
std::unique_ptr<Framework> make_project_commands();
/// For the files that `runners` in this config name.
std::unique_ptr<Framework> make_configured_runners(const Config& config);

std::unique_ptr<Language> make_braced_language(Dialect dialect);

}  // namespace pawl
