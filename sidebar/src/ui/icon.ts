import { LabIcon } from '@jupyterlab/ui-components';

// A deer's head. The class takes the theme's icon colour.
export const deerIcon = new LabIcon({
  name: 'deerflow-nb:deer',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" d="M2.5 11.2c2.2-.7 4.2-.4 5.8.6C9.3 11 10.6 10.6 12 10.6
      s2.7.4 3.7 1.2c1.6-1 3.6-1.3 5.8-.6-.9 2.2-2.8 3.4-5.2 3.4l-1.9 6.6
      c-.3 1.1-1.2 1.8-2.4 1.8s-2.1-.7-2.4-1.8L7.7 14.6c-2.4 0-4.3-1.2-5.2-3.4z"/>
    <g class="jp-icon3" stroke="#616161" stroke-width="1.7" stroke-linecap="round">
      <path fill="none" d="M10.3 11C9.6 7.6 4.6 8 4 2.5M8.3 8.2C9 6 9 4 8.2 1.7M13.7 11
        c.7-3.4 5.7-3 6.3-8.5M15.7 8.2C15 6 15 4 15.8 1.7"/>
    </g>
  </svg>`,
});

function outlined(name: string, path: string): LabIcon {
  const svgstr = `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="jp-icon3" stroke="#616161" stroke-width="2"><path fill="none" d="${path}"/></g></svg>`;
  return new LabIcon({ name: `deerflow-nb:${name}`, svgstr });
}

export const archiveIcon = outlined('archive', 'M3 4h18v5H3zM5 9v11h14V9M9 13h6');
