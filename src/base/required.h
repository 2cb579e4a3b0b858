#pragma once

namespace firn {

/// A member of an aggregate that an initializer cannot leave out, because it has no default value.
template <class T>
class Required {
 public:
  constexpr Required(T value) : value_(value) {}
  constexpr operator T() const { return value_; }

 private:
  T value_;
};

}  // namespace firn
