// A dataset of an HDF5 file.
#include <millrace/io/arrays/array_file.hpp>
#include <millrace/io/hdf5.hpp>

namespace millrace::detail {
namespace {

std::vector<std::string> datasets_in(hid_t file) {
  const auto add = [](hid_t group, const char* name, const H5L_info_t* /*link*/,
                      void* names) -> herr_t {
    const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0) return 0;  // a link to nothing
    if (H5Iget_type(object) == H5I_DATASET)
      static_cast<std::vector<std::string>*>(names)->push_back(std::string("/") + name);
    return H5Oclose(object);
  };
  std::vector<std::string> names;
  hdf5::checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add, &names));
  return names;
}

class Hdf5Array final : public ArrayFile {
 public:
  Hdf5Array(const std::filesystem::path& file, const std::string& name)
      : file_(hdf5::open_file(file, hdf5::Access::read)),
        dataset_(hdf5::open_dataset(
            file_,
            choose_array(name.empty() || name[0] == '/' ? name : "/" + name, datasets_in(file_)))) {
    for (const hsize_t extent : hdf5::shape_of(dataset_))
      shape.push_back(static_cast<Index>(extent));
    const H5T_class_t type = H5Tget_class(hdf5::Handle(H5Dget_type(dataset_)));
    // h5py stores booleans as an enumeration.
    if (type != H5T_FLOAT && type != H5T_INTEGER && type != H5T_ENUM)
      problem =
          "its type is no plain number, but text, a complex number or a record. Save real or whole "
          "numbers.";
  }

  std::vector<double> read(const ArrayBlock& block) const override {
    std::vector<double> values(block.size());
    try {
      hdf5::read_block(dataset_, H5T_NATIVE_DOUBLE, {block.start.begin(), block.start.end()},
                       {block.counts.begin(), block.counts.end()}, values.data());
    } catch (const hdf5::Failure& failure) {
      throw InputError(std::string("HDF5 cannot read its values (") + failure.what() +
                       "). Save it again, with gzip or no compression.");
    }
    return values;
  }

 private:
  hdf5::Handle file_;
  hdf5::Handle dataset_;
};

}  // namespace

std::unique_ptr<ArrayFile> open_hdf5_array(const std::filesystem::path& file,
                                           const std::string& dataset) {
  try {
    return std::make_unique<Hdf5Array>(file, dataset);
  } catch (const hdf5::Failure& failure) {
    throw InputError(std::string("it is cut short, or is no HDF5 file (") + failure.what() +
                     "). Save or copy it again.");
  }
}

}  // namespace millrace::detail
