#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <millrace/io/files.hpp>
#include <millrace/io/foreign_formats.hpp>

namespace millrace::detail {
namespace {

using namespace std::string_view_literals;

struct KnownFormat {
  std::string_view name;
  std::string_view extensions;  ///< each followed by a space
  /// Empty for a format that Millrace reads, if the file has one of its extensions.
  std::string_view remedy;
  std::string_view signature;
  std::size_t signature_offset = 0;
};

constexpr std::string_view from_cad =
    "Export it as STL from your CAD program, or from FreeCAD or Gmsh.";
constexpr std::string_view from_blender = "Open it in Blender or MeshLab, and export it as STL.";
constexpr std::string_view from_paraview =
    "Open it in ParaView. Save an image as .vti; for a mesh, apply Extract Surface and save as "
    ".vtp.";
constexpr std::string_view from_fiji =
    "Open it in Fiji (ImageJ) or 3D Slicer, and save it as TIFF or NRRD.";
constexpr std::string_view from_python =
    "Save an image with numpy.save, or a table with numpy.savetxt.";
constexpr std::string_view from_spreadsheet = "Save the sheet as CSV.";
constexpr std::string_view unpack = "Unpack it first.";

// clang-format off
constexpr std::array<KnownFormat, 45> known_formats{{
    {"a STEP file", ".step .stp ", from_cad, "ISO-10303-21"},
    {"an IGES file", ".iges .igs ", from_cad, "S      1", 72},
    {"a CAD program's own file", ".sldprt .sldasm .ipt .iam .catpart .prt .f3d .fcstd .3dm .skp .x_t .x_b .sat .brep .scad ", from_cad},
    {"an AutoCAD drawing", ".dxf .dwg ", from_cad},
    {"a 3MF file", ".3mf ", from_blender},
    {"a glTF file", ".gltf .glb ", from_blender, "glTF"},
    {"an FBX file", ".fbx ", from_blender, "Kaydara FBX"},
    {"an OFF file", ".off ", from_blender, "OFF\n"},
    {"a 3-D scene", ".dae .3ds .blend .wrl .x3d .amf .usd .usdz ", from_blender},
    {"a legacy VTK file", ".vtk ", from_paraview, "# vtk DataFile"},
    {"a VTK file of another kind than .vtp or .vti", ".vtu .vts .vtr .vtm .pvd .pvti .pvtp .pvtu .vtkhdf ", from_paraview},
    {"a Gmsh or Fluent mesh", ".msh ", from_paraview, "$MeshFormat"},
    {"a solver's mesh", ".cgns .cas .nas .bdf .inp .unv .med .exo .su2 ", from_paraview},
    {"a DICOM image", ".dcm .dicom ", from_fiji, "DICM", 128},
    {"a NIfTI image", ".nii .nii.gz ", from_fiji, "n+1\0"sv, 344},
    {"an Amira file", ".am ", from_fiji, "# AmiraMesh"},
    {"an MRC image", ".mrc .rec ", from_fiji, "MAP ", 208},
    {"a scanner's own file", ".czi .lif .nd2 .txm .vgl .vol .isq ", from_fiji},
    {"a JPEG picture", ".jpg .jpeg ", "Its compression blurs edges. Segment it in Fiji or GIMP, and save it as PNG.", "\xFF\xD8\xFF"},
    {"a GIF picture", ".gif ", "Save it as PNG.", "GIF8"},
    {"a picture", ".pbm .pgm .ppm .webp .jp2 .svg .psd ", "Save it as PNG."},
    {"a PDF document", ".pdf ", "Save a picture as PNG, and a table as CSV.", "%PDF-"},
    {"a MATLAB file", ".mat ", "Save an image as TIFF with imwrite, or a table with writematrix.", "MATLAB "},
    {"an HDF5 file", ".h5 .hdf5 .nc ", from_python, "\x89HDF"},
    {"a NumPy archive", ".npz ", from_python},
    {"a Parquet table", ".parquet ", "Save it as CSV.", "PAR1"},
    {"an Excel workbook", ".xlsx .xlsm .xlsb ", from_spreadsheet},
    {"an Excel 97 workbook", ".xls ", from_spreadsheet, "\xD0\xCF\x11\xE0"},
    {"a spreadsheet", ".ods .numbers ", from_spreadsheet},
    {"a CellML or Myokit model", ".cellml .mmt ", "Convert it to .ode with gotranx."},
    {"a ZIP archive", ".zip ", unpack, "PK\x03\x04"},
    {"compressed with gzip", ".gz ", unpack, "\x1F\x8B\x08"},
    {"compressed with bzip2", ".bz2 ", unpack, "BZh"},
    {"compressed with xz", ".xz ", unpack, "\xFD" "7zXZ"},
    {"an archive", ".7z .rar .tar .tgz .zst ", unpack},
    {"a Git LFS pointer", "", "Get the file itself with git lfs pull.", "version https://git-lfs"},
    {"a web page", ".html ", "Download the file itself, not the page that shows it.", "<!DOCTYPE html"},
    {"a PLY mesh", ".ply ", "", "ply\nformat"},
    {"a PNG picture", ".png ", "", "\x89PNG"},
    {"a TIFF image", ".tif .tiff ", "", "II*\0"sv},
    {"a TIFF image", ".tif .tiff ", "", "MM\0*"sv},
    {"a NumPy array", ".npy ", "", "\x93NUMPY"},
    {"an NRRD image", ".nrrd .nhdr ", "", "NRRD000"},
    {"a MetaImage", ".mha .mhd ", "", "ObjectType = Image"},
    {"a VTK XML file", ".vti .vtp ", "", "<VTKFile"}}};
// clang-format on

bool has_extension_of(const KnownFormat& format, const std::filesystem::path& file) {
  const auto is_listed = [&](const std::string& extension) {
    return !extension.empty() &&
           (' ' + std::string(format.extensions)).find(' ' + extension + ' ') != std::string::npos;
  };
  return is_listed(extension_of(file)) || is_listed(extension_of(file.stem()) + extension_of(file));
}

}  // namespace

void refuse_foreign_format(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return;
  std::string head(512, '\0');
  head.resize(std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  const auto is_signed_as = [&](const KnownFormat& format) {
    return !format.signature.empty() && head.size() > format.signature_offset &&
           std::string_view(head).substr(format.signature_offset).starts_with(format.signature);
  };
  // The extension comes first, since many formats are ZIP archives inside.
  const auto* format = std::ranges::find_if(known_formats, [&](const KnownFormat& each) {
    return !each.remedy.empty() && has_extension_of(each, file);
  });
  if (format == known_formats.end()) format = std::ranges::find_if(known_formats, is_signed_as);
  if (format == known_formats.end()) return;
  if (!format->remedy.empty())
    throw InputError(fmt::format("{} is {}, which Millrace does not read here. {}", file.string(),
                                 format->name, format->remedy));
  if (has_extension_of(*format, file)) return;
  throw InputError(fmt::format("{} is {}. If it is the right file, give it the extension {}.",
                               file.string(), format->name,
                               format->extensions.substr(0, format->extensions.find(' '))));
}

}  // namespace millrace::detail
