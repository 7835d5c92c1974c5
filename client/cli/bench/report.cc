#include "client/cli/bench/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace yonder::cli {
namespace {

struct Series {
  std::string_view name;
  std::string title;
  bool is_rate = false;
};

// In microseconds, or for a rate in GB/s. Either way p99 is the slow end.
struct Summary {
  double median;
  double p99;
  size_t count;
};

using TableLine = std::vector<std::string>;

std::string FormatSize(uint64_t bytes) {
  if (bytes % (1 << 20) == 0) return absl::StrCat(bytes >> 20, " MiB");
  if (bytes % (1 << 10) == 0) return absl::StrCat(bytes >> 10, " KiB");
  return absl::StrCat(bytes, " B");
}

std::vector<Series> SeriesOf(const Workload& workload) {
  std::vector<Series> series;
  if (workload.Has(kLaunchRow)) series.push_back({kLaunchRow, "launch + finish"});
  if (workload.Has(kPipelineRow)) series.push_back({kPipelineRow, "pipelined launch"});
  if (workload.Has(kRoundTripRow)) {
    series.push_back({kRoundTripRow, FormatSize(kRoundTripBytes) + " write, launch, read"});
  }
  if (workload.Has(kBulkRow)) {
    series.push_back({kWriteSeries, FormatSize(workload.BulkBytes()) + " write", true});
    series.push_back({kReadSeries, FormatSize(workload.BulkBytes()) + " read", true});
  }
  if (workload.Has(kStartupRow)) series.push_back({kStartupRow, "first call to ready queue"});
  return series;
}

std::optional<Summary> Summarize(const Target& target, const Series& series) {
  const auto found = target.samples.find(series.name);
  if (found == target.samples.end()) return std::nullopt;
  std::vector<double> seconds = found->second;
  std::sort(seconds.begin(), seconds.end());
  const size_t count = seconds.size();
  const double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
  const double p99 = seconds[(count * 99 + 99) / 100 - 1];  // By nearest rank.
  if (series.is_rate) return Summary{1e-9 / median, 1e-9 / p99, count};
  return Summary{median * 1e6, p99 * 1e6, count};
}

// Three significant digits, without an exponent.
std::string FormatNumber(double value) {
  const int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
  return absl::StrFormat("%.*f", decimals, value);
}

std::string FormatFigure(double value, const Series& series) {
  if (series.is_rate) {
    return value >= 0.1 ? FormatNumber(value) + " GB/s" : FormatNumber(value * 1e3) + " MB/s";
  }
  return value >= 1e3 ? FormatNumber(value / 1e3) + " ms" : FormatNumber(value) + " us";
}

// The first two columns hold words, and the others hold figures.
std::string AlignColumns(const std::vector<TableLine>& lines) {
  std::vector<int> widths(lines.front().size());
  for (const TableLine& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max<int>(widths[i], line[i].size());
  }
  std::string text;
  for (const TableLine& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      absl::StrAppendFormat(&text, "%s%*s", i == 0 ? "" : "  ", i < 2 ? -widths[i] : widths[i],
                            line[i]);
    }
    text += '\n';
  }
  return text;
}

std::string DescribeTarget(const Target& target) {
  std::string text =
      target.device.empty() ? "no device" : absl::StrCat(target.device, " (", target.platform, ")");
  if (target.kind == Target::Kind::kRawTcp) text = "the same bytes without OpenCL";
  if (!target.address.empty()) absl::StrAppend(&text, ", at ", target.address);
  if (target.failed()) text += ": FAILED";
  return text;
}

}  // namespace

std::string TableReport(const Workload& workload, const std::vector<Target>& targets) {
  std::string text;
  std::vector<TableLine> lines = {{"", ""}};
  for (const Target& target : targets) {
    absl::StrAppendFormat(&text, "%-12s %s\n", target.label, DescribeTarget(target));
    lines.front().push_back(target.label);
  }
  for (const Series& series : SeriesOf(workload)) {
    TableLine medians = {series.title, "median"};
    TableLine tails = {"", "p99"};
    TableLine ratios = {"", "ratio"};
    const std::optional<Summary> base = Summarize(targets.front(), series);
    for (const Target& target : targets) {
      const std::optional<Summary> summary = Summarize(target, series);
      medians.push_back(summary ? FormatFigure(summary->median, series) : "-");
      tails.push_back(summary ? FormatFigure(summary->p99, series) : "-");
      ratios.push_back(summary && base ? FormatNumber(summary->median / base->median) + "x" : "-");
    }
    lines.insert(lines.end(), {TableLine(), medians, tails, ratios});
  }
  return absl::StrCat(text, "\n", AlignColumns(lines), "\nA ratio compares medians with ",
                      targets.front().label, ". For a rate, p99 is the slow end.\n");
}

std::string JsonReport(const Workload& workload, int rounds, const std::vector<Target>& targets) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json report = {{"version", YONDER_VERSION},
                 {"rounds", rounds},
                 {"bulk_bytes", workload.BulkBytes()},
                 {"baseline", targets.front().label},
                 {"targets", Json::array()}};
  for (const Target& target : targets) {
    Json results = Json::object();
    for (const Series& series : SeriesOf(workload)) {
      const std::optional<Summary> summary = Summarize(target, series);
      if (!summary) continue;
      const std::optional<Summary> base = Summarize(targets.front(), series);
      results[std::string(series.name)] = {
          {"unit", series.is_rate ? "GB/s" : "us"},
          {"median", summary->median},
          {"p99", summary->p99},
          {"ratio", base ? Json(summary->median / base->median) : Json()},
          {"samples", summary->count}};
    }
    report["targets"].push_back({{"label", target.label},
                                 {"platform", or_null(target.platform)},
                                 {"device", or_null(target.device)},
                                 {"address", or_null(target.address)},
                                 {"error", or_null(target.error)},
                                 {"results", results}});
  }
  // Nothing obliges a driver to name its device in UTF-8.
  return report.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace yonder::cli
