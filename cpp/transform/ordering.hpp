// The other orders in which the Walsh functions are listed.
#pragma once

#include "transform/fwht.hpp"

namespace assocmem {

enum class Ordering { natural, sequency, dyadic };

// Copies a transform from natural order into another. The two arrays must not overlap.
template <class T>
void reorder(const T* natural, T* destination, const AxisShape& shape, Ordering ordering);

}  // namespace assocmem
