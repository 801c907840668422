import { BarController, BarElement, CategoryScale, Chart, Legend, LinearScale, Tooltip } from 'chart.js';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

Chart.register(BarController, BarElement, CategoryScale, Legend, LinearScale, Tooltip);

// These colors are legible in both the light and the dark theme.
Chart.defaults.color = '#7b8495';
Chart.defaults.borderColor = '#7b849533';
const SERIES_COLORS = ['#2b93d1', '#e08a1e', '#2fa878', '#a06cd5', '#d9567a'];

const MAX_LABEL_LENGTH = 24;

interface BarChartProps {
  readonly title: string;
  readonly labels: string[];
  readonly series: { label: string; data: number[] }[];
}

export function BarChart({ title, labels, series }: BarChartProps): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const truncatedLabels = labels.map((label) =>
      label.length > MAX_LABEL_LENGTH ? `${label.slice(0, MAX_LABEL_LENGTH).toWellFormed()}…` : label,
    );
    const chart = new Chart(canvas.current as HTMLCanvasElement, {
      type: 'bar',
      data: {
        labels: truncatedLabels,
        datasets: series.map((dataset, index) => ({
          ...dataset,
          backgroundColor: SERIES_COLORS[index % SERIES_COLORS.length],
          borderRadius: 3,
          maxBarThickness: 64,
        })),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        locale: 'en-US',
        plugins: { legend: { display: series.length > 1 } },
        scales: {
          x: { grid: { display: false } },
          y: { ticks: { format: { notation: 'compact', maximumSignificantDigits: 3 } } },
        },
      },
    });
    return () => chart.destroy();
  }, [JSON.stringify([labels, series])]);
  return (
    <div class="chart">
      <canvas ref={canvas} role="img" aria-label={title} />
    </div>
  );
}
