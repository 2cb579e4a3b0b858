#pragma once

// Helpers for visiting a std::variant.

#include <concepts>

namespace firn {

/// Makes one visitor of several lambdas.
template <class... F>
struct Overloaded : F... {
  using F::operator()...;
};
template <class... F>
Overloaded(F...) -> Overloaded<F...>;

/// Lets one arm of a visitor name several alternatives. Unlike `auto`, it leaves a new alternative uncovered.
template <class T, class... Alternatives>
concept AnyOf = (std::same_as<T, Alternatives> || ...);

}  // namespace firn
