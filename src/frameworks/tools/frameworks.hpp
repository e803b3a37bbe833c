#pragma once

#include <memory>

#include "frameworks/framework.hpp"
#include "frameworks/test_reader.hpp"
#include "syntax/braced_source.hpp"
#include "syntax/language.hpp"

namespace pawl {

// Each framework is given the reader of its tests, which has to outlive it.
std::unique_ptr<Framework> make_go_framework(const TestReader& reader);
std::unique_ptr<Framework> make_cargo_framework(const TestReader& reader);
std::unique_ptr<Framework> make_javascript_framework(const TestReader& reader);
/// JavaScript tests that a file makes as it runs, as from a folder of examples.
std::unique_ptr<Framework> make_computed_tests(const TestReader& reader);
/// `make check`, `make test` and `npm test`, each as one test.
std::unique_ptr<Framework> make_project_commands(const TestReader& reader);
std::unique_ptr<Framework> make_configured_runners(const TestReader& reader);

std::unique_ptr<TestReader> make_go_reader();
std::unique_ptr<TestReader> make_rust_reader();
std::unique_ptr<TestReader> make_javascript_reader();
/// For the files that `runners` in this config name.
std::unique_ptr<TestReader> make_runner_reader(const Config& config);

std::unique_ptr<Language> make_braced_language(Dialect dialect);

}  // namespace pawl
