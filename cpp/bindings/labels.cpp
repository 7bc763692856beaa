#include "bindings/labels.hpp"

namespace assocmem::bindings {
namespace {

// NumPy 1 lets its own bools pass as integers.
bool is_bool(py::handle value) {
    return PyBool_Check(value.ptr()) ||
           std::string_view(Py_TYPE(value.ptr())->tp_name).starts_with("numpy.bool");
}

std::string described(py::handle value) {
    return std::string(Py_TYPE(value.ptr())->tp_name) + " " + py::repr(value).cast<std::string>();
}

}  // namespace

NodeArgument::NodeArgument(py::handle node, const char* name, py::ssize_t index) {
    if (PyUnicode_Check(node.ptr())) {
        py::ssize_t size = 0;
        if (const char* text = PyUnicode_AsUTF8AndSize(node.ptr(), &size)) {
            label = Label(std::string_view(text, static_cast<std::size_t>(size)));
            return;
        }
        // Lone surrogates, as in file names that are not UTF-8.
        PyErr_Clear();
        encoded_ = checked(PyUnicode_AsEncodedString(node.ptr(), "utf-8", "surrogatepass"));
        label = Label(encoded_.cast<std::string_view>());
        return;
    }
    const auto place = [&] {
        return index < 0 ? std::string(name) : name + ("[" + std::to_string(index) + "]");
    };
    if (!PyLong_CheckExact(node.ptr()) && (is_bool(node) || PyIndex_Check(node.ptr()) == 0)) {
        throw py::type_error(place() + " must be an int or a str, got " + described(node));
    }
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(node.ptr(), &overflow);
    if (overflow != 0)
        throw std::overflow_error(place() + " must fit int64, got " + described(node));
    if (number == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
    label = number;
}

Labels read_labels(const py::list& nodes, const char* name) {
    Labels labels;
    labels.numbers().reserve(nodes.size());
    for (py::ssize_t index = 0; index < PyList_GET_SIZE(nodes.ptr()); ++index) {
        if (index % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
        const py::object node = nodes[index];
        labels.push_back(NodeArgument(node, name, index).label);
    }
    return labels;
}

double read_real(py::handle value, const char* name) {
    if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
    const bool is_complex =
        !PyLong_CheckExact(value.ptr()) &&
        std::string_view(Py_TYPE(value.ptr())->tp_name).find("complex") != std::string_view::npos;
    if (!is_bool(value) && !is_complex) {
        const double number = PyFloat_AsDouble(value.ptr());
        if (PyErr_Occurred() == nullptr) return number;
        if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw py::error_already_set();
        PyErr_Clear();
    }
    throw py::type_error(std::string(name) + " must be a real number, got " + described(value));
}

py::object to_python(Label label) {
    if (!label.is_text()) return py::int_(label.number());
    const std::string_view text = label.text();
    const auto size = static_cast<py::ssize_t>(text.size());
    return checked(PyUnicode_DecodeUTF8(std::to_address(text.begin()), size, "surrogatepass"));
}

py::object to_array(Labels&& labels, bool as_objects) {
    if (!as_objects && !labels.has_text()) {
        Buffer<std::int64_t>& numbers = labels.numbers();
        // A short list is quicker to copy, and a half-empty one should not be kept.
        if (numbers.size() > std::max<std::size_t>(1024, numbers.capacity() / 2))
            return to_array(std::move(numbers));
        Array<std::int64_t> array(std::ssize(numbers));
        std::ranges::copy(numbers, array.mutable_data());
        return array;
    }
    py::array_t<PyObject*> array(std::ssize(labels));
    PyObject** cells = array.mutable_data();
    for (std::size_t index = 0; index < labels.size(); ++index) {
        if (index % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
        Py_XSETREF(cells[index], to_python(labels[index]).release().ptr());
    }
    return array;
}

}  // namespace assocmem::bindings
