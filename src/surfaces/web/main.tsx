import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { queries } from './server/queries.js';
import { redeemLink } from './server/session.js';
import './styles/base.css';
import './styles/layout.css';
import './styles/run.css';
import './styles/plan.css';
import './styles/start.css';

addEventListener('hashchange', redeemLink);
await redeemLink();
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
