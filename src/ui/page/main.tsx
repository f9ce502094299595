import { render } from 'preact';
import { App } from './app.tsx';
import './styles/theme.css';
import './styles/shell.css';
import './styles/parts.css';
import './styles/graph.css';
import './styles/panel.css';
import './styles/columns.css';
import './styles/timetable.css';
import './styles/sources.css';
import './styles/runs.css';
import './styles/actions.css';

const root = document.getElementById('app');
if (root) render(<App />, root);
